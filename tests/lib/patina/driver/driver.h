#pragma once

#include "tests/lib/patina/orders.h"

enum {
    PEERS = 3,
};

extern const char *const peers[PEERS];

/* Connects to the peer's next instance first, if the last order ended one. */
void command(int peer, enum task task, long amount, enum ending ending);

/* For a ring of numbers. */
patina_handle from_peer(int peer);
patina_handle to_peer(int peer);

/* Closes it. */
void expect_end(patina_handle inward);

void run_waker_checks(void);
void run_set_up_checks(void);
void run_death_checks(void);
void run_manager_checks(void);
