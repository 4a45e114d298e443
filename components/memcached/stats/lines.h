#pragma once

#include <string.h>

#include "upstream.h"

/* Adds the line "STAT GROUP:NAME VALUE" to the reply of a stats command. */
static inline void add_text(conn *upstream, const char *kind, unsigned group, const char *name,
                            const char *value)
{
    char key[STAT_KEY_LEN];
    int length = snprintf(key, sizeof key, "%s%u:%s", kind, group, name);

    append_stats(key, (uint16_t)length, value, (uint32_t)strlen(value), upstream);
}

static inline void add_number(conn *upstream, const char *kind, unsigned group, const char *name,
                              uint64_t value)
{
    char digits[INCR_MAX_STORAGE_LEN];

    snprintf(digits, sizeof digits, "%lu", value);
    add_text(upstream, kind, group, name, digits);
}
