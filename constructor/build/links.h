/*
 * Call capabilities: one for each function that a component imports and holds. Who holds what
 * goes by its template's links and outlasts restarts, so neither a crash nor a new program undoes a
 * revocation. Whatever goes through links pauses at each.
 */
#pragma once

#include "constructor/state/component.h"

/* Lays the table out, and returns what links_init takes from the constructor's pool for it. */
uint64_t links_state_pages(void);

/* The status is the kernel's. */
long links_init(void);

/* Makes the calls from and to a place what the spec says, and takes back what it has passed on. */
void links_vacate(struct component *vacant);

bool links_use_gate(const struct component *client, uint32_t slot);

/* Fills the client's capability table. */
void links_install(const struct component *client);

/* Points the clients of a server that has just become ready at this instance. */
void links_reconnect(const struct component *server);

/* As in the control interface. Both need the server's delegation lock. */
long links_delegate(const struct component *caller, const struct component *server,
                    const struct component *client);
long links_revoke(const struct component *caller, const struct component *server,
                  const struct component *client);
