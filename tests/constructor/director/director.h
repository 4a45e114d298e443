/* Each case starts with a new store and four new puppets, and all memory must be back after it. */
#pragma once

#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/store.h>

#include "../orders.h"

/* Puppets are named as in stage.toml. */
struct cast {
    uint32_t director, store, mortal, phoenix, heir, grandchild;
};
extern struct cast cast;

/* TELL(puppet, order, up to three arguments). The store takes its own orders directly too. */
#define TELL(...) TELL_PADDED(__VA_ARGS__, 0, 0, 0, 0)
#define TELL_PADDED(component, order, x, y, z, ...) tell(component, order, x, y, z)
long tell(uint32_t component, uint32_t order, uint64_t x, uint64_t y, uint64_t z);

/* A failure ends the case. */
#define EXPECT(actual, relation, expected)                                                         \
    do {                                                                                           \
        long left = (long)(actual), right = (long)(expected);                                      \
        if (!(left relation right))                                                                \
            fail(__FILE_NAME__, __LINE__, #actual " " #relation " " #expected, left, right);       \
    } while (0)
_Noreturn void fail(const char *file, int line, const char *claim, long left, long right);

#define RUN(test) run(#test, test)
void run(const char *name, void (*test)(void));

/* These wait for the result. */
void create(uint32_t component);
void destroy(uint32_t component);
void await_ready(uint32_t component);
uint8_t await_gone(uint32_t component);

/* On the director's own thread. */
void crash(uint32_t puppet);

/* Whether it is still not gone after a tenth of a second. */
bool lingers(uint32_t component);

/* Returns once a thread of the puppet's is inside the store, with its lock. */
void send_into_store(uint32_t puppet, uint32_t order);

uint32_t main_thread_of(uint32_t puppet);
uint64_t free_memory(void);

/* A number below the limit, from a sequence that the param `seed` picks. */
uint32_t random_below(uint32_t limit);

void run_crashes(void);
void run_deaths(void);
void run_departures(void);
void run_restarts(void);
void run_delegation(void);
void run_lifecycle(void);
void run_threads(void);
void run_pauses(void);
void run_limits(void);
void run_services(void);
void run_rogue(void);
void run_storm(void);
