# haproxy in front of lighttpd, which runs PHP by FastCGI.
echo '<?php echo md5(file_get_contents("php://input")), "\n";' > /var/www/html/sum.php
lighty-enable-mod fastcgi fastcgi-php >&2
install -d -o www-data /run/lighttpd /run/haproxy
lighttpd -D -f /etc/lighttpd/lighttpd.conf &
web=$!
cat >> /etc/haproxy/haproxy.cfg << END
listen front
    bind 127.0.0.1:8000
    server web 127.0.0.1:80
END
haproxy -W -db -f /etc/haproxy/haproxy.cfg >&2 &
proxy=$!
await curl -sSf 127.0.0.1:8000/sum.php
seq 100000 | curl -sSf --data-binary @- 127.0.0.1:8000/sum.php
kill $web $proxy
wait
