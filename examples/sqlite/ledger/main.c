/* Keeps accounts in a file, once with a rollback journal and once with a write-ahead log. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused;
    for (int i = 0; i < count; i++)
        printf("%s = %s%s", names[i], values[i], i + 1 < count ? ", " : "\n");
    return 0;
}

static void run(sqlite3 *database, const char *sql)
{
    if (sqlite3_exec(database, sql, print_row, NULL, NULL) != SQLITE_OK)
        fail(sql, sqlite3_errmsg(database));
}

static void run_script(sqlite3 *database, const char *path)
{
    FILE *file = fopen(path, "r");
    char *sql = NULL;
    size_t room = 0;

    if (!file || getdelim(&sql, &room, '\0', file) < 0)
        fail(path, "cannot read it");
    run(database, sql);
    free(sql);
    (void)fclose(file);
}

static sqlite3 *open_database(const char *path)
{
    sqlite3 *database = NULL;

    if (sqlite3_open(path, &database) != SQLITE_OK)
        fail(path, sqlite3_errmsg(database));
    return database;
}

static void with_a_rollback_journal(const char *path)
{
    sqlite3 *database = open_database(path);

    run(database, "pragma journal_mode = delete");
    run_script(database, "/etc/ledger/accounts.sql");
    /* So small a cache that the change reaches the file before it is undone. */
    run(database, "pragma cache_size = 2; begin; update accounts set balance = 0; rollback");
    run(database, "select sum(balance) as 'after a rollback' from accounts");
    sqlite3_close(database);
}

static void with_a_write_ahead_log(const char *path)
{
    sqlite3 *writer = open_database(path), *reader = open_database(path);

    run(writer, "pragma journal_mode = wal");
    run(reader, "pragma mmap_size = 1000000; begin; select count(*) as accounts from accounts");
    run(writer, "update accounts set balance = balance + 1");
    run(reader, "select sum(balance) as 'in an older snapshot' from accounts; commit");
    run(writer, "pragma wal_checkpoint(truncate)");
    run(reader, "select sum(balance) as 'after a checkpoint' from accounts");
    run(reader, "pragma integrity_check; select hex(randomblob(16)) as token");
    sqlite3_close(reader);
    sqlite3_close(writer);
}

int main(void)
{
    with_a_rollback_journal("/tmp/ledger.db");
    with_a_write_ahead_log("/tmp/ledger.db");
    return 0;
}
