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

/* For a newcomer to a place: it holds what the spec says. */
void links_reset(const struct component *client);

/* Takes back what the place's last component delegated, or the next would count as its giver. */
void links_revoke_given(struct component *vacant);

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
