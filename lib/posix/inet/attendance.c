#include "attendance.h"

#include <errno.h>
#include <sys/param.h>

#include "ip/host.h"
#include "ip/input.h"
#include "lib/posix/core/timers.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"
#include "tcp/tcp.h"

#define LONGEST_RETRY ((uint64_t)POSIX_SECOND)
#define REST ((uint64_t)POSIX_MILLISECOND)
#define LONGEST_RUN (10 * (uint64_t)POSIX_MILLISECOND)

enum {
    /* A thread takes this many in a row, and then lets others have the lock. */
    BATCHES_IN_A_TURN = 4,
};

static struct sleeper *attendant; /* the thread that the link will wake */
static unsigned sleepers;         /* the program's threads that sleep in the layer */
static bool program_has_looked;   /* since the timers' thread last took packets */
static uint64_t rests_until;      /* the timers' thread; 0 while it stands by */

void posix_inet_flush(void)
{
    posix_tcp_deliver_local();
    if (posix_host.outgoing_bytes)
        posix_host_exchange(LINK_SEND_ONLY);
}

/* Returns whether there were packets. */
static bool take_batch(uint32_t flags)
{
    uint32_t bytes = posix_host_exchange(flags);

    if (bytes == 0)
        return false;
    posix_ip_input(bytes);
    posix_inet_flush();
    return true;
}

static void look(void)
{
    program_has_looked = true;
    take_batch(0);
}

/* Sleeps no longer than `limit`, which is no timeout to the caller. */
static long nap(uint64_t deadline, uint64_t limit)
{
    long status = posix_sleep(MIN(deadline, limit), 0);

    return status == -ETIMEDOUT && limit < deadline ? 0 : status;
}

/* A link that is down wakes nobody, so it is tried again, ever more seldom. */
static long doze(uint64_t deadline)
{
    static uint64_t retry;
    uint32_t attachment = posix_host.attachment;

    retry = posix_host.is_attached ? 0 : MIN(2 * retry + REST, LONGEST_RETRY);
    if (retry)
        return nap(deadline, posix_now() + retry);

    long status = posix_link_doze(&posix_host.link, deadline);
    if (status == -ENETDOWN && attachment == posix_host.attachment)
        posix_host.is_attached = false;
    return status == -ETIMEDOUT ? status : 0;
}

/*
 * The link wakes the timers' thread for a packet that finds no thread waiting. A busy program would
 * pay a switch for each of those, so while it keeps coming back for packets, this thread rests.
 */
static long stand_by(struct sleeper *self, uint64_t deadline)
{
    if (!rests_until || posix_now() >= rests_until) {
        int batches = 0;

        rests_until = 0;
        while (!rests_until && take_batch(LINK_STAND_BY)) {
            if (++batches == BATCHES_IN_A_TURN || (program_has_looked && sleepers == 0))
                rests_until = posix_now() + REST;
            program_has_looked = false;
        }
    }
    if (self->is_woken)
        return 0;
    return rests_until ? nap(deadline, rests_until) : doze(deadline);
}

/*
 * Threads that have got something should run now. But whoever gives up the core may lose it for a
 * quantum, perhaps to the sender of a flood, so packets that wake nobody are taken in longer runs.
 */
static long end_turn(uint64_t deadline)
{
    static uint64_t run_ends_at;
    uint64_t now = posix_now();

    if (!posix_has_roused && now < MIN(deadline, run_ends_at) && !posix_is_interrupted()) {
        posix_give_way();
        return 0;
    }
    long status = nap(deadline, now);

    run_ends_at = posix_now() + LONGEST_RUN;
    return status;
}

static long attend(struct sleeper *self, uint64_t deadline)
{
    program_has_looked = true;
    posix_has_roused = false;
    for (int batches = 1; take_batch(LINK_ARM); batches++) {
        if (self->is_woken)
            return 0;
        if (batches == BATCHES_IN_A_TURN)
            return end_turn(deadline);
    }
    attendant = self;

    long status = posix_sleep(deadline, posix_host.link.waker);
    if (attendant == self) {
        attendant = NULL;
        take_batch(LINK_DISARM);
    }
    return status;
}

static long sleep_for_link(struct sleeper *self, uint64_t deadline)
{
    if (self->thread == posix_timer_thread())
        return stand_by(self, deadline);

    sleepers++;
    /* The latest to wait is the likeliest to get the next packet, but urgency comes first. */
    bool attends = !attendant || posix_rank(self->thread) <= posix_rank(attendant->thread);
    long status = attends ? attend(self, deadline) : posix_sleep(deadline, 0);

    if (--sleepers > 0 && rests_until && !attendant && self->is_woken) {
        rests_until = 0;
        posix_wake(posix_timer_thread());
    }
    return status;
}

static void do_nothing(struct posix_timer *timer)
{
    (void)timer;
}

void posix_inet_attend(void)
{
    static const struct outside link = {look, sleep_for_link, posix_tcp_drain};
    static struct posix_timer summons = {.expire = do_nothing};

    if (posix_outside || !posix_host.has_link)
        return;
    posix_outside = &link;
    posix_set_timer(&summons, 1); /* the timers' thread then sleeps anew, and stands by */
}
