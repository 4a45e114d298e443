/*
 * The list of a component's own threads, and the idle workers among them. A worker's state goes
 * with it, so nobody may hold a pointer to another's state without a lock: this file's, or that of
 * the signals, which every pthread takes on its way out.
 */
#include "workers.h"

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/memory/trim.h"
#include "lib/libc/services.h"
#include "lib/libc/signals/state.h"

#pragma weak janus_lock_signals
#pragma weak janus_unlock_signals

static struct janus_lock lock;
static struct thread_state *idle_workers[MAX_CORES];
static uint32_t first_thread;

void janus_note_first_thread(void)
{
    struct thread_state *self = own_state();

    first_thread = self->thread = janus_active_thread();
    self->signals.takes_shared = true;
    self->is_alive = true;
}

int janus_process_id(void)
{
    return (int)first_thread;
}

struct thread_state *janus_first_thread(void)
{
    return state_of(first_thread);
}

/*
 * Where a worker is, or would be. The workers form a tree below the first thread, in which each bit
 * of an id chooses a branch. So a search takes at most as many steps as an id has bits.
 */
static struct thread_state **place_of(uint32_t thread)
{
    struct thread_state **place = &janus_first_thread()->branches[thread % 2];

    for (uint32_t bits = thread / 2; *place && (*place)->thread != thread; bits /= 2)
        place = &(*place)->branches[bits % 2];
    return place;
}

/* Any leaf below the worker has the right bits for its place. */
static void take_from_tree(struct thread_state *worker)
{
    struct thread_state **place = place_of(worker->thread), **leaf = place;
    struct thread_state *heir = worker;

    while (heir->branches[0] || heir->branches[1]) {
        leaf = &heir->branches[!heir->branches[0]];
        heir = *leaf;
    }
    *place = heir;
    *leaf = NULL;
    heir->branches[0] = worker->branches[0];
    heir->branches[1] = worker->branches[1];
}

static struct thread_state *find_alive(int tid)
{
    struct thread_state *found =
        (uint32_t)tid == first_thread ? janus_first_thread() : *place_of(tid);

    return found && found->is_alive ? found : NULL;
}

struct thread_state *janus_own_thread(int tid)
{
    janus_lock_holding_signals(&lock);
    struct thread_state *found = find_alive(tid);
    janus_unlock_releasing_signals(&lock);
    return found;
}

bool janus_earlier_cpu_time(int tid, uint64_t *time)
{
    if (tid == own_tid()) {
        *time = own_state()->earlier_cpu_time;
        return true;
    }
    janus_lock_holding_signals(&lock);
    const struct thread_state *found = find_alive(tid);
    if (found)
        *time = found->earlier_cpu_time;
    janus_unlock_releasing_signals(&lock);
    return found;
}

void janus_offer_worker(struct thread_state *self)
{
    janus_lock(&lock);
    self->next_idle = idle_workers[janus_active_core()];
    idle_workers[janus_active_core()] = self;
    janus_unlock(&lock);
}

struct thread_state *janus_find_worker(uint32_t core)
{
    janus_lock_holding_signals(&lock);
    struct thread_state *worker = idle_workers[core];
    if (worker)
        idle_workers[core] = worker->next_idle;
    janus_unlock_releasing_signals(&lock);

    uint32_t thread = 0;
    if (!worker && system_thread_create(core, &thread) >= 0) {
        worker = state_of(thread);
        worker->thread = thread;
        worker->signals.blocked = UINT64_MAX; /* until a pthread sets its mask */
        janus_lock_holding_signals(&lock);
        worker->next_own = janus_first_thread()->next_own;
        janus_first_thread()->next_own = *place_of(thread) = worker;
        janus_unlock_releasing_signals(&lock);
    }
    return worker;
}

/* Needs both locks. Takes the idle workers off both lists and the tree, and returns them. */
static struct thread_state *dismiss_idle(void)
{
    struct thread_state *dismissed = NULL;

    for (uint32_t core = 0; core < janus_self.core_count; core++) {
        for (struct thread_state *each; (each = idle_workers[core]);) {
            idle_workers[core] = each->next_idle;
            each->next_idle = dismissed;
            each->is_dismissed = true;
            take_from_tree(each);
            dismissed = each;
        }
    }
    for (struct thread_state *kept = janus_first_thread(); dismissed && kept;
         kept = kept->next_own) {
        while (kept->next_own && kept->next_own->is_dismissed)
            kept->next_own = kept->next_own->next_own;
    }
    return dismissed;
}

bool janus_end_idle_workers(void)
{
    /* Whoever comes second is short of the same pages, and so waits until they are back. */
    static struct janus_lock ending;

    janus_lock(&ending);
    if (janus_lock_signals)
        janus_lock_signals();
    janus_lock(&lock);
    struct thread_state *dismissed = dismiss_idle();
    janus_unlock(&lock);
    if (janus_unlock_signals)
        janus_unlock_signals();

    for (struct thread_state *each = dismissed, *next; each; each = next) {
        next = each->next_idle;
        janus_lock(&each->retiring);
        janus_unlock(&each->retiring);
        system_thread_destroy(each->thread);
    }
    janus_unlock(&ending);
    return dismissed;
}
