echo '@reboot nobody id -un > /tmp/cron.new; mv /tmp/cron.new /tmp/cron' > /etc/cron.d/job
cron -f &
await test -e cron
cat cron
kill $!
