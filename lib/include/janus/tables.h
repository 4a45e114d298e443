/*
 * Internal: tables with an entry for each id that the system can use. One is declared as a pointer:
 *
 *     static struct client *JANUS_BY_COMPONENT(clients);
 *
 * It is zeroed, aligned to ID_COUNT_UNIT and ready before the program's own code runs. Like the bss
 * it comes on top of the component's memory. Every id is below its count in janus_self.ids.
 */
#pragma once

#include <janus/self.h>

/* Until the program starts, the pointer says what it needs. The composer reads that too. */
#define JANUS_TABLE(name, kind)                                                                    \
    name __attribute__((used, section("janus_tables"))) =                                          \
        (void *)(sizeof(__typeof__(*(name))[ID_KINDS]) + (kind))

#define JANUS_BY_COMPONENT(name) JANUS_TABLE(name, ID_OF_COMPONENT)
#define JANUS_BY_THREAD(name) JANUS_TABLE(name, ID_OF_THREAD)
#define JANUS_BY_REGION(name) JANUS_TABLE(name, ID_OF_REGION)

/* Gives the tables their places after the bss. The constructor has to call this itself. */
void janus_place_tables(void);
