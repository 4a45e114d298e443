/* What must hold of upcalls at each step of the random test. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For a new world: mostly, the client and the server take upcalls in pages of their own. */
void upcall_audit_start(uint64_t *dice);

/* Before each entry to the kernel: fills the registers with a mark of the active component. */
void upcall_audit_before(void);

/* After it. */
void upcall_audit_after(uint64_t *dice);

/* The call that is about to be made would interrupt the thread in that slot. */
void upcall_audit_interruption(uint64_t slot);

/* The call that is about to be made is a resume: gives it a wild state. */
void upcall_audit_resume(uint64_t *dice);

extern uint64_t upcalls_seen[2]; /* faults and interruptions */
