/* Puts the second core to work, under a scheduler of its own. */
#pragma once

#include "world.h"

/* What the root then holds. */
enum {
    OTHER_SCHEDULER_TABLE = EMPTY + 16,
    OTHER_SCHEDULER,
    OTHER_SCHEDULER_THREAD,
    OTHER_THREAD, /* in the client */
};

enum {
    OTHER_SCHEDULER_ID = FREE_ID + 8,
    OTHER_SCHEDULER_THREAD_ID = THREAD_ID + 8,
    OTHER_THREAD_ID,
};

/* It runs its scheduler's thread. The scheduler holds TIMER in the same slot as the root. */
void other_core_start_scheduler(void);

/* It runs OTHER_THREAD, and the client holds ENDPOINT in the same slot, with a gate if it can. */
void other_core_start(void);

long other_core_call(uint64_t number, const uint64_t arguments[6]);
#define OTHER_CALL(number, ...) other_core_call(number, (const uint64_t[6]){__VA_ARGS__})
