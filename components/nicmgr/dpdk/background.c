/* What drivers leave for later: delays, alarms and threads. */
#include "backend.h"

#include <janus.h>
#include <pthread.h>
#include <rte_alarm.h>
#include <rte_cycles.h>
#include <rte_malloc.h>
#include <unistd.h>

enum {
    /* Drivers wait this long between the bits of an EEPROM. Sleeping would take many times longer.
     */
    LONGEST_SPIN_MICROSECONDS = 20
};

struct alarm {
    struct alarm *next;
    uint64_t due_at;
    rte_eal_alarm_callback call;
    void *argument;
};

/* The earliest first. Only handlers and alarms set alarms, and one thread runs them all. */
static struct alarm *alarms;

void rte_delay_us_sleep(unsigned us)
{
    uint64_t until = janus_now() + us * 1000ULL;

    if (us > LONGEST_SPIN_MICROSECONDS)
        usleep(us);
    while (janus_now() < until)
        __builtin_ia32_pause();
}

void (*rte_delay_us)(unsigned int us) = rte_delay_us_sleep;

int rte_eal_alarm_set(uint64_t us, rte_eal_alarm_callback cb, void *cb_arg)
{
    struct alarm *alarm = rte_zmalloc(NULL, sizeof *alarm, 0);
    struct alarm **link = &alarms;
    uint64_t due_at = janus_now() + us * 1000;

    while (*link && (*link)->due_at <= due_at)
        link = &(*link)->next;
    *alarm = (struct alarm){*link, due_at, cb, cb_arg};
    *link = alarm;
    return 0;
}

/* An argument of -1 stands for any. */
int rte_eal_alarm_cancel(rte_eal_alarm_callback cb_fn, void *cb_arg)
{
    int count = 0;

    for (struct alarm **link = &alarms; *link;) {
        struct alarm *alarm = *link;

        if (alarm->call == cb_fn && (cb_arg == (void *)-1 || alarm->argument == cb_arg)) {
            *link = alarm->next;
            rte_free(alarm);
            count++;
        } else {
            link = &alarm->next;
        }
    }
    return count;
}

uint64_t alarms_run(uint64_t now)
{
    while (alarms && alarms->due_at <= now) {
        struct alarm *alarm = alarms;

        alarms = alarm->next;
        alarm->call(alarm->argument);
        rte_free(alarm);
    }
    return alarms ? alarms->due_at : JANUS_FOREVER;
}

/* ixgbe sets a fibre link up on one, which takes seconds. It starts one at a time. */
static void *(*_Atomic running_routine)(void *);

bool driver_thread_is_running(void)
{
    return running_routine != NULL;
}

static void *run_routine(void *argument)
{
    void *result = running_routine(argument);

    running_routine = NULL;
    return result;
}

int rte_ctrl_thread_create(pthread_t *thread, const char *name __rte_unused,
                           const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg)
{
    if (running_routine)
        return -EAGAIN;
    running_routine = start_routine;

    int error = pthread_create(thread, attr, run_routine, arg);
    if (error)
        running_routine = NULL;
    return -error;
}
