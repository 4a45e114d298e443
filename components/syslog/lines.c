#include "lines.h"

#include <string.h>

#include "outbox.h"
#include "service.h"

enum {
    MOST_UNFINISHED = 64,
    PATIENCE = SECOND,
};

struct line {
    uint64_t time;
    uint32_t writer;
    bool is_open;
    bool is_from_janus;
    size_t length;
    char name[REPORT_NAME_BYTES];
    char text[MESSAGE_TEXT_BYTES];
};

static struct line lines[MOST_UNFINISHED];
static const char *hostname;
static uint64_t next_number; /* which skips the lost lines, so the server can see the gap */

void lines_open(const char *its_hostname)
{
    hostname = its_hostname;
}

static void send_start_of(struct line *line, size_t length)
{
    const int64_t since_boot = service_read_clock(CLOCK_MONOTONIC);
    const int64_t date = service_read_clock(CLOCK_REALTIME) - since_boot + (int64_t)line->time;

    outbox_add(&(struct message){date, next_number++, hostname,
                                 line->is_from_janus ? NULL : line->name, line->text, length});
    line->length -= length;
    memmove(line->text, line->text + length, line->length);
}

static void finish(struct line *line)
{
    send_start_of(line, line->length);
    line->is_open = false;
}

static struct line *oldest(void)
{
    struct line *found = NULL;

    for (struct line *each = lines; each < lines + MOST_UNFINISHED; each++) {
        if (each->is_open && (!found || each->time < found->time))
            found = each;
    }
    return found;
}

static struct line *line_for(const struct console_piece *piece)
{
    struct line *spare = NULL;

    for (struct line *each = lines; each < lines + MOST_UNFINISHED; each++) {
        if (each->is_open && each->writer == piece->writer)
            return each;
        if (!each->is_open)
            spare = each;
    }
    if (!spare)
        finish(spare = oldest());
    spare->is_open = true;
    spare->time = piece->time;
    spare->writer = piece->writer;
    spare->is_from_janus = piece->is_from_janus;
    memcpy(spare->name, piece->name, sizeof spare->name);
    return spare;
}

void lines_add(const struct console_piece *piece)
{
    /* The ends of the unfinished ones may be among the lost. */
    if (piece->lines_lost)
        lines_expire(UINT64_MAX);
    next_number += piece->lines_lost;
    struct line *line = line_for(piece);

    for (size_t i = 0; i < piece->length; i++) {
        if (line->length == sizeof line->text)
            send_start_of(line, message_whole_characters(line->text, line->length));
        line->text[line->length++] = piece->text[i];
    }
    if (piece->ends_line)
        finish(line);
}

uint64_t lines_expire(uint64_t now)
{
    for (struct line *line; (line = oldest()); finish(line)) {
        if (line->time + PATIENCE > now)
            return line->time + PATIENCE;
    }
    return UINT64_MAX;
}
