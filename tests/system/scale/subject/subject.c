/* The one component whose changes of state are measured. */
#include <interfaces/hub.h>
#include <interfaces/subject.h>
#include <pthread.h>

static pthread_mutex_t raising;

void janus_init(void)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_PROTECT);
    pthread_mutex_init(&raising, &attributes);
    hub_visit();
}

long serve_subject_crash(void)
{
    pthread_mutex_lock(&raising);
    return *(volatile char *)((uintptr_t)&raising + (1UL << 30));
}
