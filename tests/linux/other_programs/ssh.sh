mkdir -p /run/sshd ~/.ssh
ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519
cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
echo 'StrictHostKeyChecking accept-new' > ~/.ssh/config
/usr/sbin/sshd -D -E /tmp/sshd.log &
await ssh -n 127.0.0.1 true
ssh -ntt 127.0.0.1 'tty; exit 3' | tr -d '\r' || echo "status $?"
rsync -a /etc/pam.d/ 127.0.0.1:/tmp/copy/
diff -r /etc/pam.d copy
kill $!
grep 'not available' sshd.log || echo content
