# Drives Debian's terminal and network tools. Each step waits for an event of the one before.
set -e
export TERM=xterm LANG=C.UTF-8

script -qec 'stty rows 5; echo "script: $(tty) $(stty size) $(ps -o tty=,stat= -p $$)"' /dev/null

tmux new-session -d -x 70 -y 20 'vi /tmp/note; tmux wait-for -S saved; bash'
tmux send-keys 'itext from vi' Escape ':wq' Enter
tmux wait-for saved
cat /tmp/note

tmux send-keys 'sleep 1000' Enter
until pgrep -x sleep > /dev/null; do sleep 0.1; done
tmux send-keys C-z
until pgrep -x -r T sleep > /dev/null; do sleep 0.1; done
tmux send-keys 'bg; jobs > /tmp/jobs; tmux wait-for -S listed' Enter
tmux wait-for listed
cat /tmp/jobs
netstat -lx | grep -o 'LISTENING.*'

# The hang-up reaches the shell, which passes it on to its job.
tmux kill-server
while pgrep -x sleep > /dev/null; do sleep 0.1; done
echo 'the job has ended'

until ip route get 10.0.2.2 > /dev/null 2>&1; do sleep 0.1; done
ip -brief -4 address
ip -4 route
ifconfig eth0 | grep -o 'inet [0-9.]*'
