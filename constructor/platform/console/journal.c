#include "constructor/platform/console/journal.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system_console.h>
#include <string.h>

#include "constructor/memory/mappings.h"
#include "constructor/platform/console/output.h"
#include "constructor/state/image.h"
#include "constructor/state/text.h"
#include "constructor/state/try.h"
#include "lib/runtime/reports.h"

enum {
    JOURNAL_OFFSET = HEAP_AREA + (64ULL << 30),
    /* And one for each component, since all may print at once. */
    SPARE_ENTRIES = 1024,
    LINGER_NANOSECONDS = 5000LL * 1000 * 1000,
    NANOSECONDS_BETWEEN_LOOKS = 5 * 1000 * 1000,
};

struct entry {
    uint64_t time;
    uint16_t writer; /* id, or 0 */
    uint8_t length;
    bool ends_line;
    char text[CONSOLE_PIECE_BYTES];
};

static const struct component *reader;

/* A ring, under the output's lock. The counts only grow. */
static struct entry *entries;
static uint64_t added, taken;
static uint64_t lines_unread; /* the lost ones too */
static uint64_t lines_lost;   /* since the last piece was taken */
static uint64_t lines_held;   /* by the reader */

static _Atomic uint32_t sleeper; /* the reader's thread, while it waits */
static _Atomic bool reader_has_finished;

static uint32_t entry_count(void)
{
    return SPARE_ENTRIES + plan->component_count;
}

long journal_open(void)
{
    const struct component *self = &components[CONSTRUCTOR_ID];
    const struct pages pages = {self, JOURNAL_OFFSET, pages_for(entry_count() * sizeof *entries)};

    reader = image_first_with(PLAN_GRANTS_CONSOLE);
    if (!reader)
        return 0;
    TRY(memory_map_zeros(pages, NULL));
    entries = (struct entry *)(self->base + JOURNAL_OFFSET);
    return 0;
}

bool journal_is_open(void)
{
    return entries;
}

/* A line that comes byte by byte is not to take an entry for each. */
static struct entry *entry_with_room(uint16_t writer, uint32_t length)
{
    struct entry *entry = &entries[(added - 1) % entry_count()];

    if (taken < added && entry->writer == writer && !entry->ends_line &&
        entry->length + length <= sizeof entry->text)
        return entry;
    entry = &entries[added++ % entry_count()];
    if (added - taken > entry_count()) {
        lines_lost += entry->ends_line;
        taken++;
    }
    entry->time = janus_self.ticks_per_second ? janus_now() : 0; /* the first lines precede it */
    entry->writer = writer;
    entry->length = 0;
    return entry;
}

void journal_add(const struct component *writer, const char *text, uint32_t length, bool ends_line)
{
    if (!entries)
        return;
    struct entry *entry = entry_with_room(writer ? component_id(writer) : 0, length);

    memcpy(entry->text + entry->length, text, length);
    entry->length += length;
    entry->ends_line = ends_line;
    lines_unread += ends_line;
    reader_has_finished = false;
}

void journal_wake_reader(void)
{
    const uint32_t thread = sleeper ? atomic_exchange(&sleeper, 0) : 0;

    if (thread)
        sched_wake(thread);
}

void journal_linger(void)
{
    if (!entries)
        return;
    const uint64_t end = janus_now() + LINGER_NANOSECONDS;

    while (!reader_has_finished && component_is_built(reader) && janus_now() < end) {
        janus_unlock(&constructor_lock);
        sched_block(janus_now() + NANOSECONDS_BETWEEN_LOOKS);
        janus_lock(&constructor_lock);
    }
}

void journal_close(void)
{
    entries = NULL;
    sleeper = 0;
}

uint64_t journal_lines_left(void)
{
    return lines_unread + lines_held;
}

/* Needs the output's lock. */
static void take(struct console_piece *piece)
{
    const struct entry *entry = &entries[taken++ % entry_count()];

    piece->time = entry->time;
    piece->lines_lost = lines_lost;
    piece->writer = entry->writer;
    piece->length = entry->length;
    piece->ends_line = entry->ends_line;
    piece->is_from_janus = !entry->writer;
    if (entry->writer)
        text_copy(piece->name, components[entry->writer].name, sizeof piece->name);
    memcpy(piece->text, entry->text, entry->length);
    lines_unread -= lines_lost + entry->ends_line;
    lines_lost = 0;
    lines_held += entry->ends_line;
}

/* If there is none, the next writer wakes this thread. */
static bool take_or_await(struct console_piece *piece, uint32_t held, bool has_finished)
{
    guard_enter();
    output_lock();
    const bool has_one = taken < added;

    lines_held = held;
    if (has_one)
        take(piece);
    sleeper = has_one ? 0 : janus_thread();
    reader_has_finished = !has_one && has_finished;
    output_unlock();
    guard_leave();
    return has_one;
}

long serve_system_console_next(uint64_t address, uint64_t deadline, uint32_t held)
{
    struct console_piece piece;

    if (calling_component() != reader)
        return -EPERM;
    memset(&piece, 0, sizeof piece);
    while (!take_or_await(&piece, held, deadline == JANUS_FOREVER))
        TRY(sched_block(deadline));
    return memory_give_to_caller(address, &piece, sizeof piece);
}
