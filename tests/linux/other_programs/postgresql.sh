cluster() { pg_ctlcluster "$(ls /etc/postgresql)" main "$@" >&2; }
sql() { setpriv --reuid=postgres --regid=postgres --init-groups env --chdir=/ psql -qAt; }

cluster start -- --timeout=600
sql << END
create table numbers as select generate_series(1, 20000) n;
create index on numbers (n);
set parallel_setup_cost = 0;
set min_parallel_table_scan_size = 0;
select sum(n) from numbers;
END
# The next start has to replay the log.
cluster stop --mode immediate
cluster start -- --timeout=600
sql <<< 'select count(*) from numbers'
cluster stop
