/* The table that suite.py generates. */
#pragma once

struct posix_case {
    const char *name; /* NULL after the last */
    int (*main)(int, char **);
};

extern const struct posix_case posix_cases[];
