/*
 * Which edges epoll owes. Linux also reports some for no news, such as after a write that failed,
 * and its versions differ in that. So the trace has only those that are owed.
 */
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "addresses.h"
#include "steps.h"

static struct level {
    short events;
    int unread;
} levels[DESCRIPTORS];

static short news[DESCRIPTORS]; /* since the last harvest */
static long last_harvest;

bool has_edges(void)
{
    return seed & 4;
}

void forget_news(void)
{
    memset(news, 0, sizeof news);
    last_harvest = step;
}

void add_news(int descriptor, short events)
{
    if (kind_of(descriptor))
        news[descriptor] |= events;
}

void gather_news(void)
{
    struct pollfd polled[DESCRIPTORS];

    if (!has_edges() || only(SETS) < 0) {
        memset(levels, -1, sizeof levels);
        return;
    }
    for (int each = 0; each < DESCRIPTORS; each++)
        polled[each] =
            (struct pollfd){kinds[each] & ~SETS ? each : -1, POLLIN | POLLOUT | POLLRDHUP, 0};
    QUIETLY(poll, polled, DESCRIPTORS, 0);
    for (int each = FIRST_DESCRIPTOR; each < DESCRIPTORS; each++) {
        struct level now = {polled[each].revents, 0};

        if (now.events & POLLIN && kinds[each] & (PIPES | SOCKETS) &&
            socket_option(each, SO_TYPE) != SOCK_DGRAM)
            QUIETLY(ioctl, each, FIONREAD, &now.unread);
        news[each] |= now.events & ~levels[each].events;
        if (levels[each].unread >= 0 && now.unread > levels[each].unread)
            news[each] |= POLLIN;
        levels[each] = now;
    }
}

bool is_owed(int descriptor, long armed_in_step, uint32_t events)
{
    return armed_in_step > last_harvest ||
           (kind_of(descriptor) && adopted_in_step[descriptor] < armed_in_step &&
            news[descriptor] & events);
}
