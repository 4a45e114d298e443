# Each line of output is a name and what a stock tool has found. test_file_tools.py has the answers.
set -u
exec 2>&1
cd "$(mktemp -d)" && chmod 755 . || exit 1
say() { echo "$1: $(eval "$2" | xargs)"; }
nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; }

mkfifo gate
cat gate >/dev/null &
say ps "ps -o user=,ppid=,args= -p 1"
exec 7>gate
say pgrep "pgrep -a cat | cut -d' ' -f2-"
say top "top -bn1 -p $! | awk 'END { print \$2, \$NF }'"
say lsof "lsof -a -p $! -d txt -Fn | grep ^n"
say fuser "fuser /usr/bin/cat 2>/dev/null | wc -w"
exec 7>&-
say free "free -m | awk '/Mem:/ { print \$2 }'"
say shared "head -c 8M /dev/zero >big && free -m | awk '/Mem:/ { print \$5 }' && rm big"
say df "df -m --output=fstype,target /tmp /proc | tail -n +2"
say cores "nproc; getconf _NPROCESSORS_CONF; lscpu -p | grep -vc '#'"
say sysctl "sysctl -n net.core.somaxconn"
say dpkg "dpkg -l procps | tail -n 1 | cut -d' ' -f1; dpkg --verify grep | grep -v '^missing'"

mkdir -p tree/inner copy
echo text >tree/file && ln tree/file tree/inner/twin && ln -s ../file tree/inner/link
truncate -s 1G tree/sparse && mkfifo tree/fifo && mknod tree/null c 1 3
chown nobody:nogroup tree/file && chmod 4750 tree/file && touch -d @1000000000 tree/file
tar -cSzf tree.tgz tree && tar -xf tree.tgz -C copy
say tar "tar -df tree.tgz -C copy; stat -c '%U %a %h %Y' copy/tree/file; stat -c '%s %b' copy/tree/sparse"
say cp "cp -a tree again && stat -c '%U %a %h' again/inner/twin && echo lost >again/null && wc -c <again/null"
say owners "stat -c '%U:%G %a' /var/mail /usr/bin/su; nobody ls /root 2>&1 | grep -c denied"
say setuid "cp /usr/bin/id . && chmod u+s id && nobody ./id -un"
say busy "cp /bin/bash . && ./bash -c 'echo >>bash' 2>&1 | grep -c 'Text file busy'"

export GIT_{AUTHOR,COMMITTER}_{NAME=Ann,EMAIL=ann@example.com}
git init -q -b main work && cp /etc/*.conf work && git -C work add . && git -C work commit -qm first
echo more >>work/host.conf && git -C work commit -qam second && git -C work gc -q
say git "git clone -q --no-local work clone && git -C clone fsck --no-progress && git -C clone log --format=%s"

sqlite3 db 'pragma journal_mode=wal; create table t(writer, n)' >/dev/null
for writer in 1 2; do
    seq 100 | sed "s/.*/insert into t values($writer, &);/" | sqlite3 -cmd '.timeout 600000' db &
done
wait
say sqlite "sqlite3 db 'pragma journal_mode; select count(*), sum(n) from t; pragma integrity_check'"

inotifywait -r -e moved_to --format '%e %w%f' tree 2>gate >events &
exec 7<gate
grep -qm1 established <&7 && mv tree.tgz tree/inner && wait
say inotify "cat events"
say flock "flock db flock -n db echo twice || echo held"
say descriptors "diff <(echo a) <(echo a) && echo through >/dev/stdout"
say chroot "mkdir jail && tar -cP /lib /lib64 /usr/lib64 /usr/bin/dash /usr/lib/*/{libc.so.6,ld-*} | tar -xC jail 2>/dev/null && chroot jail dash -c 'echo /*'"
