dnsmasq --keep-in-foreground --no-resolv --address=/example.test/127.0.0.77 &
echo 'nameserver 127.0.0.1' > /etc/resolv.conf
await getent hosts a.example.test
getent hosts b.example.test | xargs
kill $!
wait $!
