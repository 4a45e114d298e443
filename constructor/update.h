/*
 * The door for `janus update`, and to Linux instances. The host writes a request into the mailbox,
 * which it can do only because the machine's RAM is a file of its own, and rings on the second
 * serial port. The port carries no data, and nothing listens to it without the boot option that
 * `janus run` gives.
 */
#pragma once

#include "constructor/programs/refusal.h"
#include "constructor/state/plan.h"

/* Each names a component, at whose priority all but the last are carried out. */
enum update_request {
    UPDATE_NONE,
    UPDATE_STAGE,   /* argument: pages -> the address of so many, until the next load */
    UPDATE_LOAD,    /* description -> a handle as the status, and the program's number */
    UPDATE_REPLACE, /* argument: a handle, both times -> whether it has been started */
    UPDATE_CLOSE,   /* argument: a handle */
    UPDATE_WAKE,    /* argument: 0, or the offset of a word of its data that is first set to 1 */
};

struct update_mailbox {
    uint32_t is_open;
    uint32_t request;
    uint32_t component;
    uint64_t argument;
    uint64_t patience, probation; /* nanoseconds */
    int64_t status;
    uint64_t result;
    struct description description;
    struct refusal refusal;
};

/* At boot: gives the door its thread, if the option asks for that. The status is the kernel's. */
long update_start(void);

/* For a new thread of the constructor's, without the lock. It returns unless it is the door's. */
void update_serve(void);
