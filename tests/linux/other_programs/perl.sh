perl - << 'END'
use Fcntl ":flock";
for (1 .. 8) {
    next if fork;
    for (1 .. 20) {
        open my $file, "+>>", "count";
        flock $file, LOCK_EX;
        seek $file, 0, 0;
        my $count = <$file>;
        truncate $file, 0;
        print $file $count + 1;
    }
    exit 1;
}
$ended += $? >> 8 while wait > 0;
$0 = "renamed";
print `cat count`, " $ended ", `ps -o args= -p $$`;
END
