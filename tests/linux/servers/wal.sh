# Two sqlite3 processes move money between accounts, while a third keeps adding it up.
set -e
cd "$(mktemp -d)"
sql() { sqlite3 -bail -cmd '.timeout 600000' bank "$@"; }

sql 'PRAGMA journal_mode = WAL;
    CREATE TABLE accounts(id INTEGER PRIMARY KEY, money);
    CREATE TABLE moves(writer, note);
    INSERT INTO accounts SELECT value, 1000 FROM generate_series(0, 9)'

moves() {
    echo 'PRAGMA mmap_size = 10000000; PRAGMA wal_autocheckpoint = 50;'
    for n in {1..300}; do
        echo "BEGIN IMMEDIATE;
            UPDATE accounts SET money = money - $n WHERE id = $((n % 10));
            UPDATE accounts SET money = money + $n WHERE id = $1;
            INSERT INTO moves VALUES($1, randomblob(2000));
            COMMIT;"
    done
}
moves 1 | sql >/dev/null &
moves 2 | sql >/dev/null &
for _ in {1..600}; do echo 'SELECT sum(money) FROM accounts;'; done | sql | uniq
wait
sql 'SELECT writer, count(*) FROM moves GROUP BY writer; SELECT group_concat(money) FROM accounts'

# A reader keeps its snapshot while another process commits. A killed writer leaves only its commits.
sql <<'END'
BEGIN;
SELECT count(*) FROM moves;
.shell sqlite3 bank 'DELETE FROM moves WHERE writer = 1'
SELECT count(*) FROM moves;
COMMIT;
SELECT count(*) FROM moves;
END
(sql <<'END' || echo "killed: $?") 2>/dev/null
PRAGMA cache_size = 2;
INSERT INTO moves VALUES(3, '');
BEGIN;
UPDATE moves SET writer = 4, note = randomblob(2000);
.shell kill -KILL $PPID
END
echo bank*
sql 'SELECT writer, count(*) FROM moves GROUP BY writer; PRAGMA integrity_check'
