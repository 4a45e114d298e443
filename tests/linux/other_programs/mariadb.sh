install -d -o mysql /run/mysqld
mariadbd --user=mysql &
await mariadb-admin ping
mariadb --skip-column-names << END
create database shop;
use shop;
create table numbers (n int primary key) engine = innodb;
insert into numbers select seq from seq_1_to_5000;
begin;
delete from numbers;
rollback;
select sum(n) from numbers;
END
mariadb-admin shutdown
wait $!
