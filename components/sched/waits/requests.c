#include "requests.h"

#include <errno.h>

#include "../state/core_queue.h"
#include "ceilings.h"
#include "inheritance.h"
#include "kernel/abi/syscall.h"
#include "lock_queues.h"
#include "wait.h"

/* The kernel refuses its next dispatch, but a thread that is running may never need one. */
static void revoke(struct thread *thread)
{
    thread->is_revoked = true;
    if (thread->state == THREAD_READY) {
        core_dequeue(thread->core, thread->context);
        thread->state = THREAD_WITHHELD;
    }
    if (thread->lock_queue)
        locks_stand_aside(thread);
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
    if (requests & REQUEST_UPDATE_CEILINGS)
        ceilings_update(thread);
    if (requests & REQUEST_NUDGE && thread->wait == WAIT_FOR_LOCK && thread->is_nudged)
        wait_break(thread, -EAGAIN);
    /* One that came while the capability was revoked has failed. An upcall too many is harmless. */
    if (requests & (REQUEST_NUDGE | REQUEST_GRANT))
        kernel_call(SYS_THREAD_INTERRUPT, THREAD_SLOTS + thread->id);
    if (requests & REQUEST_REFRESH)
        inheritance_refresh(thread);
    if (requests & REQUEST_REQUEUE && thread->state == THREAD_READY)
        core_requeue(thread->core, thread->context);
}

void requests_ask(struct thread *thread, uint32_t requests)
{
    if (thread->state <= THREAD_ENDED)
        return;
    if (is_local(thread))
        carry_out(thread, requests);
    else
        inbox_post(thread, requests);
}

__attribute__((noinline)) void requests_take_one(struct core *core)
{
    uint32_t requests;
    struct thread *thread = inbox_take(core, &requests);

    carry_out(thread, requests);
}
