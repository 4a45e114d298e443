/* Does what the director says. The param crash_in, "init" or "main", makes it crash unasked. */
#include <interfaces/control.h>
#include <interfaces/cue_a.h>
#include <interfaces/cue_b.h>
#include <interfaces/cue_c.h>
#include <interfaces/cue_d.h>
#include <interfaces/sched.h>
#include <interfaces/store.h>
#include <interfaces/system.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "puppet.h"

enum {
    CARRIAGE_RETURNS = 0x0d0d0d0d0d0d0d0d, /* which the console drops */
};

static struct {
    uint32_t order;
    uint64_t x, y, z;
    long result;
} job;
static sem_t main_has_job, job_is_taken, job_is_done;

static long calls;
static volatile long spins;
static volatile uint64_t secret = STAIN;
static _Thread_local uint64_t local_words[8];

static long obey(enum order order, uint64_t x, uint64_t y, uint64_t z)
{
    switch (order) {
    case COUNT_CALLS:
        return ++calls;
    case JOIN:
        sem_wait(&job_is_done);
        return job.result;
    case CRASH:
        return crash(x);
    case CRASH_AFTER_YIELD:
        sched_yield();
        return crash(x);
    case EXIT:
        exit((int)x);
    case SLEEP:
        return sleep_for(x);
    case SPIN:
        for (;;)
            spins++;
    case WORK:
        for (;; spins++) {
            store_act(STORE_TOUCH, share(1), 0, 1);
            store_act(STORE_USE_LIBC, 0, 0, 0);
            sleep_for(spins % 4 * 20 * MICROSECOND);
        }
    case SPINS_SO_FAR:
        return spins;
    case SECRET_ADDRESS:
        return (long)&secret;
    case READ:
        return *(volatile long *)x;
    case WRITE:
        return *(volatile long *)x = 0;
    case CRASH_IN_FRAME:
        return crash_in_frame(x);
    case DELEGATE:
        return control_delegate(x, y);
    case REVOKE:
        return control_revoke(x, y);
    case COUNT_DENIED:
        return count_denied(x, y);
    case THREAD_ID:
        return janus_thread();
    case TAKE_PRIORITY:
        return sched_set_priority(janus_thread(), x);
    case KERNEL_CALLS:
        return kernel_calls();
    case CHATTER:
        for (;; spins++)
            system_write(SYSTEM_WRITE_BYTES, CARRIAGE_RETURNS, CARRIAGE_RETURNS, CARRIAGE_RETURNS);
    case SAY:
        return system_write(x, y, 0, 0);
    case SHARE:
        return share(x);
    case STAIN_POOL:
        return stain_pool();
    case STAIN_STACK:
        return stain_stack() + stain(local_words, sizeof local_words);
    case USE_UP_HEAP:
        return use_up_heap();
    case MAKE_THREADS:
        return make_threads(x);
    case MAKE_BARE_THREAD:
        return system_thread_create(0, &(uint32_t){0});
    case STORE_WHO:
        return store_who();
    default:
        return store_act(order, x, y, z);
    }
}

static void *do_job(void *unused)
{
    __auto_type own = job;

    sem_post(&job_is_taken);
    job.result = obey(own.order, own.x, own.y, own.z);
    sem_post(&job_is_done);
    return unused;
}

long serve_cue_a_act(uint32_t order, uint64_t x, uint64_t y, uint64_t z)
{
    pthread_t thread;

    if (order < ON_MAIN)
        return obey(order, x, y, z);
    job = (__typeof__(job)){order % ON_MAIN, x, y, z, 0};
    if (order & ON_MAIN)
        sem_post(&main_has_job);
    else if (pthread_create(&thread, NULL, do_job, NULL) || pthread_detach(thread))
        return -1;
    return sem_wait(&job_is_taken);
}

#define SAME_AS_CUE_A __attribute__((alias("serve_cue_a_act"))) __typeof__(serve_cue_a_act)
SAME_AS_CUE_A serve_cue_b_act;
SAME_AS_CUE_A serve_cue_c_act;
SAME_AS_CUE_A serve_cue_d_act;

long serve_cue_d_ping(void)
{
    return 0;
}

static void crash_if_told(const char *place)
{
    const char *told = getenv("crash_in");

    if (told && strcmp(told, place) == 0)
        crash(CRASH_read_null);
}

void janus_init(void)
{
    sem_init(&main_has_job, 0, 0);
    sem_init(&job_is_taken, 0, 0);
    sem_init(&job_is_done, 0, 0);
    crash_if_told("init");
}

int main(void)
{
    crash_if_told("main");
    while (sem_wait(&main_has_job) == 0)
        do_job(NULL);
    return 1;
}
