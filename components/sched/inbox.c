#include "inbox.h"

#include "core.h"
#include "inheritance.h"
#include "kernel/abi/syscall.h"
#include "wait.h"

/* A thread is in an inbox exactly while it has requests. */
__attribute__((noinline)) void inbox_post(struct thread *thread, uint32_t requests)
{
    if (atomic_fetch_or(&thread->requests, requests))
        return;
    struct core *core = &cores[thread->core_tag - 1];
    struct thread *first = core->inbox;

    do
        thread->next_in_inbox = first;
    while (!atomic_compare_exchange_weak(&core->inbox, &first, thread));
    if (!first)
        kernel_call(SYS_TIMER_NOTIFY, SLOT_TIMER, core->number);
}

/* The kernel refuses its next dispatch, but a thread that is running may never need one. */
static void revoke(struct thread *thread)
{
    thread->is_revoked = true;
    if (thread->state == THREAD_READY) {
        core_dequeue(thread->core, thread->context);
        thread->state = THREAD_WITHHELD;
    }
}

static void carry_out(struct thread *thread, uint32_t requests)
{
    if (requests & REQUEST_GRANT)
        thread->is_revoked = false;
    if (requests & REQUEST_RESUME || (requests & REQUEST_GRANT && thread->state == THREAD_WITHHELD))
        wait_resume(thread);
    if (requests & REQUEST_REVOKE)
        revoke(thread);
    if (requests & REQUEST_INTERRUPT)
        wait_interrupt(thread);
    if (requests & REQUEST_REFRESH)
        inheritance_refresh(thread);
}

/* By now the thread may have ended, and its id may even belong to one of another core. */
void inbox_ask(struct thread *thread, uint32_t requests)
{
    if (thread->state <= THREAD_ENDED)
        return;
    if (is_local(thread))
        carry_out(thread, requests);
    else
        inbox_post(thread, requests);
}

void inbox_empty(struct core *core)
{
    struct thread *oldest = NULL;

    for (struct thread *thread = atomic_exchange(&core->inbox, NULL), *next; thread;
         thread = next) {
        next = thread->next_in_inbox;
        thread->next_in_inbox = oldest;
        oldest = thread;
    }
    for (struct thread *thread = oldest, *next; thread; thread = next) {
        next = thread->next_in_inbox;
        inbox_ask(thread, atomic_exchange(&thread->requests, 0));
    }
}
