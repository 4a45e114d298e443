#include "uses_libc.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

static pthread_key_t visits;

void prepare_keys(void)
{
    assert(pthread_key_create(&visits, NULL) == 0);
}

static void count_destruction(void *count)
{
    ++*(int *)count;
}

struct errand {
    pthread_key_t key;
    int destructions;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;

    assert(!pthread_getspecific(visits) && !pthread_getspecific(errand->key));
    pthread_setspecific(errand->key, &errand->destructions);
    return malloc(100);
}

long use_libc(void)
{
    long count = (long)pthread_getspecific(visits) + 1;
    struct errand errand = {0};
    pthread_t thread;
    void *block = NULL;

    pthread_setspecific(visits, (void *)count);
    /* The key is most likely one that this thread set before it was last deleted. */
    assert(pthread_key_create(&errand.key, count_destruction) == 0);
    assert(!pthread_getspecific(errand.key));
    pthread_setspecific(errand.key, &errand);
    sched_yield();

    assert(pthread_create(&thread, NULL, run_errand, &errand) == 0);
    assert(pthread_join(thread, &block) == 0 && block && errand.destructions == 1);
    free(block);
    assert(pthread_getspecific(errand.key) == &errand);
    assert(pthread_key_delete(errand.key) == 0);
    return count;
}
