create table accounts (id integer primary key, balance integer not null);
insert into accounts
    with recursive ids(id) as (select 1 union all select id + 1 from ids where id < 10000)
    select id, 100 from ids;
