/* What the kernel makes of the SCB and the DCBs, which the gates or a direct scheduler wrote. */
#include "directed.h"
#include "kernel/sync.h"

/* As the dispatch gate could leave it: it has run, and waits with its ip in its DCB. */
static struct thread *make_waiting(uint64_t slot, uint32_t id, uint64_t home, uint64_t on_core)
{
    DONE(SYS_THREAD_CREATE, MEMORY, slot, id, home, CLIENT_BASE, on_core);
    threads[id]->state = THREAD_LIVE;
    dcbs[id].ip = CLIENT_BASE;
    return threads[id];
}

/* The thread that the sync takes for the active one. NULL if it does not abandon it. */
static struct thread *abandoned_for(uint32_t named)
{
    struct core before = core;

    core.scb->thread = named;
    sync_entry(&core);
    struct thread *abandoned = core.component ? NULL : core.thread;
    core = before;
    core.scb->thread = BOOT_THREAD_ID;
    return abandoned;
}

static void the_top_must_name_a_frame_above_the_floor(void)
{
    struct thread *root = core.thread;
    const uint32_t last = (FRAME_COUNT - 1) * sizeof(struct frame);

    for (int depth = 0; depth < FRAME_COUNT; depth++)
        root->dcb->frames[depth].component = core.component->identity;
    /* Where one frame more would lie. */
    *(uint64_t *)((char *)root->dcb + offsetof(struct dcb, frames) + last + sizeof(struct frame)) =
        core.component->identity;
    root->dcb->top = last;
    CHECK(!abandoned_for(BOOT_THREAD_ID));
    root->dcb->top = last + sizeof(struct frame);
    CHECK(abandoned_for(BOOT_THREAD_ID) == root);
    root->dcb->top = 1;
    CHECK(abandoned_for(BOOT_THREAD_ID) == root);
    root->dcb->top = 0;
    root->floor = 1;
    CHECK(abandoned_for(BOOT_THREAD_ID) == root);
    root->floor = 0;
}

static void the_scb_must_name_a_thread_that_a_gate_could_reach(void)
{
    struct thread *root = core.thread;
    struct thread *next = make_waiting(NEW, FREE_ID, ROOT, 0);

    make_waiting(NEW_TOO, FREE_ID + 1, ROOT, 1);
    make_waiting(EMPTY, FREE_ID + 2, CLIENT, 0);
    CHECK(abandoned_for(FREE_ID + 1) == root && abandoned_for(FREE_ID + 2) == root);
    CHECK(abandoned_for(ids.threads - 1) == root && abandoned_for(ids.threads) == root);
    CHECK(abandoned_for(UINT32_MAX) == root);
    next->state = THREAD_PREEMPTED;
    CHECK(abandoned_for(FREE_ID) == root);
    next->state = THREAD_LIVE;
    core.scb->thread = FREE_ID;
    sync_entry(&core);
    CHECK(core.thread == next && core.component);
}

static void a_bad_scb_ends_the_thread_that_was_running(void)
{
    struct thread *last_seen = make_waiting(NEW, FREE_ID + 2, ROOT, 0);
    struct thread *switched_to = make_waiting(NEW_TOO, FREE_ID + 1, ROOT, 0);

    /* Neither this one, on the other core, nor the preempted THREAD has an ip. */
    make_waiting(EMPTY, FREE_ID, ROOT, 1)->dcb->ip = 0;
    core.thread->dcb->ip = CLIENT_BASE;
    core.thread = last_seen;
    CHECK(abandoned_for(0) == last_seen);
    dcbs[FREE_ID + 1].ip = 0;
    CHECK(abandoned_for(0) == switched_to);
    dcbs[FREE_ID + 2].ip = 0;
    CHECK(abandoned_for(0) == last_seen);
}

static uint64_t resumed_at(uint64_t ip)
{
    core.thread->dcb->ip = CLIENT_BASE;
    registers.rip = ip;
    sync_interrupted_gate(&core, &registers);
    CHECK(core.thread->dcb->ip == 0);
    return registers.rip;
}

static void an_interrupted_gate_restarts_or_is_finished(void)
{
    const struct gate_span *span = &gates_page.spans[0];

    CHECK(resumed_at(span->entry - 1) == span->entry - 1);
    CHECK(resumed_at(span->committed - 1) == span->entry);
    CHECK(resumed_at(span->committed) == span->left);
    CHECK(resumed_at(span->left + 1) == span->left + 1);
}

void test_sync(void)
{
    TEST(the_top_must_name_a_frame_above_the_floor);
    TEST(the_scb_must_name_a_thread_that_a_gate_could_reach);
    TEST(a_bad_scb_ends_the_thread_that_was_running);
    TEST(an_interrupted_gate_restarts_or_is_finished);
}
