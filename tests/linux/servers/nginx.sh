# Runs nginx as a daemon. A request for /reload?EDITION comes here by a log, and changes its answer.
set -e
edit() { echo "return 200 \"$1 \$pid\\n\";" >/tmp/edition.conf; }

mkfifo /tmp/orders
exec 3<>/tmp/orders
edit 0
nginx -c /servers/nginx.conf
while read -r edition <&3; do
    edit "$edition"
    nginx -c /servers/nginx.conf -s reload
done
