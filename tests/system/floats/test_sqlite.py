"""Debian's own archive of SQLite, which relies on x86-64's `long double`, as a component."""

import random
import re
import sqlite3
from contextlib import closing

from tests.composer.projects import entry, write_project
from tests.support import run_system
from tests.system.floats.linux import needs_x86

ARCHIVE = "/usr/lib/x86_64-linux-gnu/libsqlite3.a"
MAIN = r"""
#include <stdio.h>
#include "/usr/include/sqlite3.h"

static const char *const queries[] = {QUERIES};

int main(void)
{
    sqlite3 *database;
    sqlite3_stmt *query;

    if (sqlite3_open(":memory:", &database))
        return 1;
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        if (sqlite3_prepare_v2(database, queries[i], -1, &query, NULL) ||
            sqlite3_step(query) != SQLITE_ROW)
            return 2;
        printf("%.17g\n", sqlite3_column_double(query, 0));
        sqlite3_finalize(query);
    }
}
"""


def literals():
    numbers = random.Random(1)
    seeded = (numbers.uniform(1, 100) * 10.0 ** numbers.randint(-20, 20) for _ in range(998))
    return ["55.393536131272924", "1.7976931348623157e308", *map(repr, seeded)]


@needs_x86
def test_literals_are_as_on_linux(tmp_path):
    queries = [f"select {literal}" for literal in literals()]
    files = {
        "app/main.c": MAIN.replace("QUERIES", ",\n".join(f'"{query}"' for query in queries)),
        "app/component.toml": f'libraries = ["{ARCHIVE}"]\nmemory = "8M"',
    }
    result = run_system(write_project(tmp_path, entry("app"), files))
    values = list(map(float, re.findall(r"^\[app\] (.*)$", result.console, re.MULTILINE)))
    with closing(sqlite3.connect(":memory:")) as database:
        assert values == [database.execute(query).fetchone()[0] for query in queries]
    assert values[:2] == [55.393536131272924, 1.7976931348623157e308]


@needs_x86
def test_its_variadic_functions_link(tmp_path):
    main = '#include "/usr/include/sqlite3.h"\nint main() { return *sqlite3_mprintf("%g", 7.5); }'
    files = {"app/main.c": main, "app/component.toml": f'libraries = ["{ARCHIVE}"]'}
    assert run_system(write_project(tmp_path, entry("app"), files)).status == ord("7")
