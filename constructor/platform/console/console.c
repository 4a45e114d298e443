#include "constructor/platform/console/console.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <stdarg.h>
#include <string.h>

#include "constructor/platform/console/journal.h"
#include "constructor/platform/console/output.h"
#include "constructor/state/text.h"
#include "lib/runtime/reports.h"

enum {
    /* A line up to this long is never split by another component's. */
    LINE_BYTES = CONSOLE_PIECE_BYTES,
    LAST_TURN = 1, /* of the thread that ends the system; 0 is of those without a supervisor */
    FIRST_SUPERVISORS_TURN,
};

static const char line_end[] = {'\r', '\n'};

struct line {
    uint16_t length;
    uint16_t generation; /* of the instance that wrote it */
    char bytes[LINE_BYTES];
};

/* One for each supervisor. Its lock is held from composing a text until as much has been sent. */
struct turn {
    struct janus_lock lock;
    _Atomic uint64_t left_queued; /* the end of the last text that its writer did not see shown */
    uint32_t length;
    char text[OUTPUT_TEXT_BYTES - sizeof line_end];
};

static struct turn *JANUS_TABLE(turns, ID_OF_SUPERVISOR);

static struct {
    uint16_t turn;
    uint16_t supervisor;
} * JANUS_BY_THREAD(threads);

/* Under the output's lock, since a server prints on threads of any priority. */
static struct line *JANUS_BY_COMPONENT(lines);
static const struct component *writer; /* whose line the queue ends in, if not at a line's end */

void console_assign(uint32_t first_thread, uint32_t count, uint32_t number, uint32_t supervisor)
{
    for (uint32_t id = first_thread; id < first_thread + count; id++) {
        threads[id].turn = FIRST_SUPERVISORS_TURN + number;
        threads[id].supervisor = supervisor;
    }
}

static struct turn *own_turn(void)
{
    return &turns[output_is_closed_by_caller() ? LAST_TURN : threads[janus_active_thread()].turn];
}

static void put(struct turn *turn, char character)
{
    if (turn->length < sizeof turn->text)
        turn->text[turn->length++] = character;
}

static void put_text(struct turn *turn, const char *text)
{
    while (*text)
        put(turn, *text++);
}

/* Queues the turn's text and releases the output's lock, then sends as much. */
static void send_text(struct turn *turn, bool ends_line_first)
{
    const uint32_t before = ends_line_first ? sizeof line_end : 0;

    output_add(line_end, before);
    uint64_t end = output_add(turn->text, turn->length);
    output_unlock();
    journal_wake_reader();
    output_send(before + turn->length);
    output_show();
    turn->length = 0;
    if (!output_has_shown(end)) {
        turn->left_queued = end;
        sched_wake(threads[janus_active_thread()].supervisor);
    }
}

bool console_is_behind(void)
{
    return !output_has_shown(own_turn()->left_queued);
}

void console_catch_up(struct output_showing *showing)
{
    if (output_has_sent(own_turn()->left_queued))
        output_show_step(showing);
    else
        output_send_what_fits();
}

static void take_turn(struct turn *turn)
{
    guard_enter();
    janus_lock(&turn->lock);
}

static void end_turn(struct turn *turn)
{
    janus_unlock(&turn->lock);
    guard_leave();
}

static void send_report(struct turn *turn)
{
    output_lock();
    bool is_amid_line = writer;
    writer = NULL;
    send_text(turn, is_amid_line);
}

static void keep_own_line(const char *text, uint32_t length)
{
    for (uint32_t piece; length && journal_is_open(); text += piece, length -= piece) {
        piece = length < LINE_BYTES ? length : LINE_BYTES;
        output_lock();
        journal_add(NULL, text, piece, piece == length);
        output_unlock();
    }
}

static void say(const char *format, va_list arguments)
{
    struct turn *turn = own_turn();

    put_text(turn, "janus: ");
    const uint32_t start = turn->length;

    turn->length = text_add(turn->text, start, sizeof turn->text, format, arguments);
    keep_own_line(turn->text + start, turn->length - start);
    put_text(turn, "\r\n");
    if (turn == &turns[LAST_TURN])
        send_report(turn);
}

void console_close(void)
{
    guard_enter();
    output_close(true);
    journal_close();
}

void console_seize(void)
{
    output_close(false);
    journal_close();
}

void console_begin_report(void)
{
    take_turn(own_turn());
}

void console_report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void console_end_report(void)
{
    send_report(own_turn());
    end_turn(own_turn());
}

void console_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    janus_unlock(&constructor_lock);
    console_begin_report();
    say(format, arguments);
    console_end_report();
    janus_lock(&constructor_lock);
    va_end(arguments);
}

/* Called and returns with the turn and the output's lock. Others may have both meanwhile. */
static void flush(struct turn *turn, const struct component *component, bool ends_line)
{
    struct line *line = &lines[component_id(component)];
    const bool is_amid_another = writer && writer != component;

    if (writer != component) {
        put(turn, '[');
        put_text(turn, component->name);
        put_text(turn, "] ");
    }
    memcpy(turn->text + turn->length, line->bytes, line->length);
    turn->length += line->length;
    journal_add(component, line->bytes, line->length, ends_line);
    line->length = 0;
    if (ends_line)
        put_text(turn, "\r\n");
    writer = ends_line ? NULL : component;
    send_text(turn, is_amid_another);
    /* So that nobody who shares the turn waits for more than one line. */
    end_turn(turn);
    take_turn(turn);
    output_lock();
}

static void write_byte(struct turn *turn, const struct component *component, unsigned char byte)
{
    struct line *line = &lines[component_id(component)];

    if (byte == '\n') {
        flush(turn, component, true);
    } else if (byte != '\r') {
        /* Control characters could move the cursor over the name, or command the terminal. */
        bool is_control = (byte < ' ' && byte != '\t') || byte == 0x7f;

        line->bytes[line->length++] = (char)(is_control ? '?' : byte);
        if (line->length == LINE_BYTES)
            flush(turn, component, false);
    }
}

long serve_system_write(uint32_t count, uint64_t first, uint64_t second, uint64_t third)
{
    const struct component *caller = calling_component();
    struct turn *turn = own_turn();
    struct line *line = &lines[component_id(caller)];
    const uint16_t generation = janus_caller() >> 32;
    const uint64_t words[] = {first, second, third};
    uint32_t length = count & ~SYSTEM_WRITE_LAST;

    if (length > SYSTEM_WRITE_BYTES)
        return -EINVAL;
    take_turn(turn);
    output_lock();
    /* An instance may have stopped between the calls of one write. */
    if (line->generation != generation)
        line->length = 0;
    line->generation = generation;
    for (uint32_t i = 0; i < length; i++)
        write_byte(turn, caller, words[i / sizeof *words] >> 8 * (i % sizeof *words));
    if (count & SYSTEM_WRITE_LAST && line->length)
        flush(turn, caller, false);
    output_unlock();
    end_turn(turn);
    return 0;
}
