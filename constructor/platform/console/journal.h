/*
 * The console's latest lines, for the component that has the grant "console". A writer never waits
 * for that reader: the oldest lines give way. Without such a component nothing is kept.
 */
#pragma once

#include "constructor/state/component.h"

/* At boot, before the first line. The status is the kernel's. */
long journal_open(void);
bool journal_is_open(void);

/* Needs the output's lock. The writer is NULL for our own lines. At most CONSOLE_PIECE_BYTES. */
void journal_add(const struct component *writer, const char *text, uint32_t length, bool ends_line);

/* After adding, without that lock. */
void journal_wake_reader(void);

/* At the system's end: gives the reader a moment to finish, in a pause of the constructor's lock.
 */
void journal_linger(void);

/* With the console: nothing is added from now on, and nobody is woken. */
void journal_close(void);

/* The lines that the reader has not passed on. */
uint64_t journal_lines_left(void);
