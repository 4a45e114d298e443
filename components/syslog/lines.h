/* Joins the console's pieces into each writer's lines, and puts those in the outbox. */
#pragma once

#include "lib/runtime/reports.h"

void lines_open(const char *hostname);
void lines_add(const struct console_piece *piece);

/* Sends the unfinished lines that have waited long enough by then. Returns when the next has. */
uint64_t lines_expire(uint64_t now);
