/* Joins the first process's pipes and terminal to the host's. Only `janus exec` links it. */
#include "lib/linux/host/relay.h"

#include <interfaces/sched_wait.h>
#include <string.h>
#include <sys/param.h>

#include "lib/linux/calls.h"
#include "lib/linux/host/console.h"
#include "lib/linux/host/trace/lines.h"
#include "lib/linux/instance.h"
#include "lib/linux/reports.h"
#include "lib/linux/task.h"
#include "lib/linux/terminals.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/events/pipe_pages.h"
#include "room.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

enum {
    GATHERING_TIME = 2 * POSIX_MILLISECOND,
};

/* Our end of a pipe, or the terminal's master. */
struct stream {
    struct description *end; /* NULL if there is none, or no longer */
    struct watcher watcher;
};

__attribute__((used)) struct relay_room relay_room;

_Static_assert(sizeof relay_room.modes == sizeof(struct terminal_modes), "as the host has them");

static struct stream streams[RELAY_STREAMS];
static uint64_t last_news_at;
static struct task *last_task; /* while it waits for the rest of the output to be passed on */

static void ring_host(void)
{
    if (__atomic_exchange_n(&relay_room.has_rung, true, __ATOMIC_SEQ_CST))
        return;
    trace_break_line();
    console_print("\n", 1);
}

static void close_stream(struct stream *stream)
{
    list_remove(&stream->watcher.node);
    posix_put(stream->end);
    stream->end = NULL;
}

/* These two return whether the host has something new to see. */

static bool pass_in(struct stream *stream, struct relay_ring *ring)
{
    const uint32_t before = ring->taken;

    while (stream->end) {
        const bool is_last = LOAD(ring->has_no_giver);
        const uint32_t start = ring->taken % RELAY_RING_BYTES;
        const uint32_t bytes = MIN(LOAD(ring->given) - ring->taken, RELAY_RING_BYTES - start);
        struct transfer from = posix_own_transfer(ring->bytes + start, bytes);

        if (posix_readiness(stream->end) & POLLERR || (is_last && !bytes)) {
            close_stream(stream);
            STORE(ring->has_no_taker, true);
            return true;
        }
        const long done = bytes ? stream->end->kind->write(stream->end, &from, NULL) : 0;

        if (done <= 0)
            break;
        STORE(ring->taken, ring->taken + done);
    }
    return ring->taken != before;
}

static bool pass_out(struct stream *stream, struct relay_ring *ring)
{
    const uint32_t before = ring->given;

    while (stream->end) {
        const uint32_t start = ring->given % RELAY_RING_BYTES;
        const uint32_t room = RELAY_RING_BYTES - (ring->given - LOAD(ring->taken));
        struct transfer into =
            posix_own_transfer(ring->bytes + start, MIN(room, RELAY_RING_BYTES - start));
        const long done = LOAD(ring->has_no_taker) ? 0
                          : room ? stream->end->kind->read(stream->end, &into, NULL)
                                 : -EAGAIN;

        if (done < 0)
            break;
        if (done == 0) {
            close_stream(stream);
            STORE(ring->has_no_giver, true);
            return true;
        }
        STORE(ring->given, ring->given + done);
    }
    return ring->given != before;
}

static void follow_terminal(struct description *master)
{
    static uint32_t interrupts, quits;
    static struct winsize last_size;
    struct winsize size;

    memcpy(&size, relay_room.window, sizeof size);
    if (memcmp(&size, &last_size, sizeof size) != 0)
        terminals_resize(master, &size);
    last_size = size;
    if (interrupts != LOAD(relay_room.interrupts))
        terminals_signal(master, SIGINT);
    if (quits != LOAD(relay_room.quits))
        terminals_signal(master, SIGQUIT);
    interrupts = relay_room.interrupts;
    quits = relay_room.quits;
}

void relay_attend(void)
{
    bool has_news = false;

    if (streams[RELAY_SCREEN].end)
        follow_terminal(streams[RELAY_SCREEN].end);
    for (int each = 0; each < RELAY_STREAMS; each++) {
        const bool leads_in = each == RELAY_INPUT || each == RELAY_KEYS;

        has_news |= (leads_in ? pass_in : pass_out)(&streams[each], &relay_room.rings[each]);
    }
    if (has_news) {
        last_news_at = posix_now();
        ring_host();
    }
    if (last_task)
        task_wake(last_task);
}

static void attend_on_time(struct posix_timer *timer)
{
    (void)timer;
    relay_attend();
}

/* Writes that follow closely on others are passed on together, unless the writer has to wait. */
static void attend_soon(struct watcher *watcher, uint32_t events)
{
    static struct posix_timer soon = {.expire = attend_on_time};
    static uint64_t due_at;
    struct description *end = CONTAINER_OF(watcher, struct stream, watcher)->end;
    const bool is_pipe = end->kind == &posix_pipe_kind;
    const bool can_wait = watcher->interest == POLLIN && !(events & POLLHUP) && !linux_is_traced &&
                          !(is_pipe && is_full(end_of(end)->pipe));
    const uint64_t wanted = can_wait ? last_news_at + GATHERING_TIME : 1;

    if (!heap_holds(&soon.node) || wanted < due_at)
        posix_set_timer(&soon, due_at = wanted);
}

static void open_stream(enum relay_stream which, struct description *end, uint32_t interest)
{
    struct stream *stream = &streams[which];

    end->flags |= O_NONBLOCK;
    *stream = (struct stream){end, {.interest = interest, .notify = attend_soon}};
    list_append(&end->watchers, &stream->watcher.node);
}

/* The host reads nothing before a program asks, since the input may be meant for a later command.
 */
static void want(enum relay_stream which)
{
    if (relay_room.rings[which].is_wanted)
        return;
    STORE(relay_room.rings[which].is_wanted, true);
    ring_host();
}

static void want_input(void)
{
    want(RELAY_INPUT);
}

static void want_keys(void)
{
    want(RELAY_KEYS);
}

static void require(bool has_memory)
{
    if (!has_memory)
        report_fatal("out of memory: the instance needs more --memory to start");
}

/* These two give a reference to the program's end. */

static struct description *open_pipe(enum relay_stream which)
{
    const bool leads_in = which == RELAY_INPUT;
    struct description *ends[2];
    int numbers[2];

    require(LINUX_CALL(SYS_pipe, numbers) == 0);
    for (int i = 0; i < 2; i++) {
        ends[i] = posix_get(numbers[i]);
        posix_close_descriptor(numbers[i]);
    }
    open_stream(which, ends[leads_in], leads_in ? POLLOUT : POLLIN);
    if (leads_in)
        end_of(ends[0])->pipe->on_demand = want_input;
    return ends[!leads_in];
}

static struct description *open_terminal(void)
{
    struct description *master, *slave;

    require(terminals_open_first((void *)relay_room.modes, &master, &slave) == 0);
    posix_hold(master);
    open_stream(RELAY_KEYS, master, POLLOUT);
    open_stream(RELAY_SCREEN, master, POLLIN);
    terminals_on_demand(master, want_keys);
    follow_terminal(master);
    return slave;
}

void relay_prepare(void)
{
    ring_host();
    while (!LOAD(relay_room.may_start))
        sched_wait_block_for(HOST_WAKER, 0, JANUS_FOREVER);
    janus_self.params = relay_room.params;
    janus_self.params_bytes = relay_room.params_bytes;
}

void relay_begin(void)
{
    struct description *opened[RELAY_STREAMS] = {0};

    for (int number = 0; number < 3; number++) {
        const enum relay_stream which = relay_room.descriptors[number];

        if (which == RELAY_CLOSED)
            continue;
        if (opened[which])
            posix_hold(opened[which]);
        else
            opened[which] = which == RELAY_SCREEN ? open_terminal() : open_pipe(which);
        require(posix_install_from(number, opened[which], 0) == number);
    }
}

static bool has_more_output(void)
{
    for (int each = 0; each < RELAY_STREAMS; each++) {
        const struct stream *stream = &streams[each];

        if (stream->end && stream->watcher.interest & posix_readiness(stream->end) & POLLIN)
            return true;
    }
    return false;
}

void relay_end(int status)
{
    last_task = current_task();
    while (has_more_output())
        task_wait(POSIX_FOREVER);
    last_task = NULL;
    relay_room.status = status;
    STORE(relay_room.has_ended, true);
    ring_host();
    /* The host stops the machine once it has emptied the rings. */
    for (;;)
        task_wait(POSIX_FOREVER);
}
