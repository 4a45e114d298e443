#include "pending.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "kernel/abi/boot.h"
#include "lib/libc/linux.h"

enum {
    FIRST_REALTIME = 35, /* musl keeps the three before it for itself */
};

static struct queued_signal *spare;
static unsigned in_use;

/* Not from malloc, since a handler may send a signal. */
static struct queued_signal *new_entry(void)
{
    if (in_use == MAX_QUEUED_SIGNALS)
        return NULL;
    if (!spare) {
        long page = janus_map_page();

        if (page < 0)
            return NULL;
        spare = (struct queued_signal *)page;
        for (size_t i = 1; i < PAGE_BYTES / sizeof(*spare); i++)
            spare[i - 1].next = &spare[i];
    }
    struct queued_signal *entry = spare;
    spare = entry->next;
    in_use++;
    return entry;
}

void janus_pending_link(struct pending_signals *pending, struct queued_signal *signal)
{
    signal->next = NULL;
    signal->queue = pending;
    *(pending->first ? &pending->last->next : &pending->first) = signal;
    pending->last = signal;
    pending->all |= signal_bit(signal->facts.number);
}

long janus_pending_add(struct pending_signals *pending, const struct queued_signal *signal)
{
    uint64_t bit = signal_bit(signal->facts.number);
    bool merges = signal->facts.number < FIRST_REALTIME;

    if (merges && pending->all & bit)
        return 0;
    if (merges && (signal->facts.code == SI_USER || signal->facts.code == SI_TKILL)) {
        pending->plain |= bit;
        pending->all |= bit;
        return 0;
    }
    struct queued_signal *entry = new_entry();
    if (!entry)
        return -EAGAIN;
    *entry = *signal;
    janus_pending_link(pending, entry);
    return 0;
}

static struct queued_signal *oldest(const struct pending_signals *pending, int number)
{
    struct queued_signal *entry = pending->first;

    while (entry && entry->facts.number != number)
        entry = entry->next;
    return entry;
}

static void clear_if_last(struct pending_signals *pending, int number)
{
    if (!(pending->plain & signal_bit(number)) && !oldest(pending, number))
        pending->all &= ~signal_bit(number);
}

void janus_pending_unlink(struct queued_signal *signal)
{
    struct pending_signals *pending = signal->queue;
    struct queued_signal *previous = NULL;

    for (struct queued_signal *each = pending->first; each != signal; each = each->next)
        previous = each;
    *(previous ? &previous->next : &pending->first) = signal->next;
    if (pending->last == signal)
        pending->last = previous;
    signal->queue = NULL;
    clear_if_last(pending, signal->facts.number);
}

static struct signal_facts remove_oldest(struct pending_signals *pending, int number,
                                         bool is_discarded)
{
    if (pending->plain & signal_bit(number)) {
        pending->plain &= ~signal_bit(number);
        clear_if_last(pending, number);
        return (struct signal_facts){.number = number};
    }
    struct queued_signal *entry = oldest(pending, number);

    janus_pending_unlink(entry);
    if (entry->when_taken) {
        entry->when_taken(entry, is_discarded);
    } else {
        entry->next = spare;
        spare = entry;
        in_use--;
    }
    return entry->facts;
}

struct signal_facts janus_pending_take(struct pending_signals *pending, int number, int plain_code)
{
    bool is_plain = pending->plain & signal_bit(number);
    struct signal_facts signal = remove_oldest(pending, number, false);

    if (is_plain)
        signal.code = plain_code;
    return signal;
}

void janus_pending_discard(struct pending_signals *pending, uint64_t set)
{
    while (pending->all & set)
        remove_oldest(pending, lowest_signal(pending->all & set), true);
}
