/* What is typed: the input modes, the special characters, the editing of a line, and echo. */
#include <signal.h>
#include <string.h>

#include "terminal.h"

enum {
    NO_CHARACTER = 0, /* in the modes it matches nothing, and at a line's end it marks VEOF */
    MOST_BYTES_PER_KEY = 2,
    TAB_COLUMNS = 8,
};

enum erasure {
    ERASE_CHARACTER,
    ERASE_WORD,
    ERASE_LINE,
};

static bool has(const struct terminal *terminal, uint32_t local_modes)
{
    return (terminal->modes.local & local_modes) == local_modes;
}

static bool is_key(const struct terminal *terminal, uint8_t byte, int key)
{
    return byte != NO_CHARACTER && terminal->modes.characters[key] == byte;
}

static uint32_t line_bytes(const struct terminal *terminal)
{
    return terminal->input.added - terminal->input.released;
}

static bool ends_line(const struct terminal *terminal, uint32_t place)
{
    return terminal->line_ends[place % QUEUE_BYTES / 8] >> place % 8 & 1;
}

static void mark(struct terminal *terminal, uint32_t place, bool is_end)
{
    uint8_t *marks = &terminal->line_ends[place % QUEUE_BYTES / 8];

    *marks = (*marks & ~(1 << place % 8)) | is_end << place % 8;
}

static void keep(struct terminal *terminal, uint8_t byte, bool is_end)
{
    if (!is_end && line_bytes(terminal) >= MAX_LINE_BYTES)
        return;
    mark(terminal, terminal->input.added, is_end);
    queue_add(&terminal->input, byte);
    if (is_end || !edits_lines(terminal))
        terminal->input.released = terminal->input.added;
}

static bool shows_with_caret(const struct terminal *terminal, uint8_t byte)
{
    return has(terminal, ECHOCTL) && is_control(byte) && byte != '\t';
}

static void echo(struct terminal *terminal, uint8_t byte)
{
    if (!shows_with_caret(terminal, byte)) {
        terminal_show(terminal, byte);
        return;
    }
    terminal_show_raw(terminal, '^');
    terminal_show_raw(terminal, byte ^ 0x40);
    terminal->column += 2;
}

static void echo_text(struct terminal *terminal, const char *text)
{
    while (*text)
        terminal_show(terminal, *text++);
}

static void end_reprinting(struct terminal *terminal)
{
    if (terminal->is_reprinting)
        terminal_show(terminal, '/');
    terminal->is_reprinting = false;
}

static void take_plain(struct terminal *terminal, uint8_t byte, bool is_end)
{
    if (has(terminal, ECHO)) {
        if (!is_end)
            end_reprinting(terminal);
        if (line_bytes(terminal) == 0)
            terminal->line_column = terminal->column;
        echo(terminal, byte);
    }
    if (byte == 0xff && terminal->modes.input & PARMRK)
        keep(terminal, byte, false);
    keep(terminal, byte, is_end);
}

/* The tab has left the line. Its width follows from what lies between it and the tab before. */
static void rub_out_tab(struct terminal *terminal)
{
    const struct queue *input = &terminal->input;
    uint32_t columns = 0, place = input->added;

    for (; place != input->released && queue_at(input, place - 1) != '\t'; place--) {
        const uint8_t byte = queue_at(input, place - 1);

        if (is_control(byte))
            columns += shows_with_caret(terminal, byte) ? 2 : 0;
        else
            columns += !continues_character(terminal, byte);
    }
    if (place == input->released)
        columns += terminal->line_column;
    for (uint32_t left = TAB_COLUMNS - columns % TAB_COLUMNS; left > 0; left--) {
        terminal_show_raw(terminal, '\b');
        terminal->column -= terminal->column > 0;
    }
}

/* For the character of so many bytes that has just left the line. */
static void echo_erasure(struct terminal *terminal, enum erasure erasure, uint32_t bytes)
{
    const uint8_t first = queue_at(&terminal->input, terminal->input.added);

    if (has(terminal, ECHOPRT)) {
        if (!terminal->is_reprinting)
            terminal_show(terminal, '\\');
        terminal->is_reprinting = true;
        for (uint32_t i = 0; i < bytes; i++)
            echo(terminal, queue_at(&terminal->input, terminal->input.added + i));
    } else if (erasure == ERASE_CHARACTER && !has(terminal, ECHOE)) {
        echo(terminal, terminal->modes.characters[VERASE]);
    } else if (first == '\t') {
        rub_out_tab(terminal);
    } else if (!is_control(first)) {
        echo_text(terminal, "\b \b");
    } else if (has(terminal, ECHOCTL)) {
        echo_text(terminal, "\b \b\b \b");
    }
}

/* Linux takes the letters of Latin-1, which include nearly all first bytes of UTF-8. */
static bool is_of_word(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           byte == '_' || (byte >= 0xc0 && byte != 0xd7 && byte != 0xf7);
}

static void erase_backwards(struct terminal *terminal, enum erasure erasure)
{
    struct queue *input = &terminal->input;
    bool is_in_word = false;

    while (line_bytes(terminal)) {
        uint32_t bytes = 1;

        while (bytes < line_bytes(terminal) &&
               continues_character(terminal, queue_at(input, input->added - bytes)))
            bytes++;
        const uint8_t first = queue_at(input, input->added - bytes);

        if (continues_character(terminal, first) ||
            (erasure == ERASE_WORD && is_in_word && !is_of_word(first)))
            break;
        is_in_word = is_of_word(first);
        input->added -= bytes;
        if (has(terminal, ECHO))
            echo_erasure(terminal, erasure, bytes);
        if (erasure == ERASE_CHARACTER)
            break;
    }
    if (line_bytes(terminal) == 0 && has(terminal, ECHO))
        end_reprinting(terminal);
}

static void erase(struct terminal *terminal, enum erasure erasure)
{
    if (line_bytes(terminal) == 0)
        return;
    if (erasure != ERASE_LINE || has(terminal, ECHO | ECHOK | ECHOKE | ECHOE)) {
        erase_backwards(terminal, erasure);
        return;
    }
    terminal->input.added = terminal->input.released;
    if (!has(terminal, ECHO))
        return;
    end_reprinting(terminal);
    echo(terminal, terminal->modes.characters[VKILL]);
    if (has(terminal, ECHOK))
        terminal_show(terminal, '\n');
}

static void quote_next(struct terminal *terminal)
{
    terminal->is_quoting = true;
    if (has(terminal, ECHO))
        end_reprinting(terminal);
    if (has(terminal, ECHO | ECHOCTL))
        echo_text(terminal, "^\b");
}

static void reprint_line(struct terminal *terminal, uint8_t key)
{
    end_reprinting(terminal);
    echo(terminal, key);
    terminal_show(terminal, '\n');
    for (uint32_t place = terminal->input.released; place != terminal->input.added; place++)
        echo(terminal, queue_at(&terminal->input, place));
}

static void edit(struct terminal *terminal, uint8_t byte)
{
    const bool is_extended = has(terminal, IEXTEN);

    if (is_key(terminal, byte, VERASE)) {
        erase(terminal, ERASE_CHARACTER);
    } else if (is_key(terminal, byte, VWERASE) && is_extended) {
        erase(terminal, ERASE_WORD);
    } else if (is_key(terminal, byte, VKILL)) {
        erase(terminal, ERASE_LINE);
    } else if (is_key(terminal, byte, VLNEXT) && is_extended) {
        quote_next(terminal);
    } else if (is_key(terminal, byte, VREPRINT) && has(terminal, ECHO | IEXTEN)) {
        reprint_line(terminal, byte);
    } else if (byte == '\n') {
        if (terminal->modes.local & (ECHO | ECHONL))
            terminal_show(terminal, byte);
        keep(terminal, byte, true);
    } else if (is_key(terminal, byte, VEOF)) {
        keep(terminal, NO_CHARACTER, true);
    } else {
        take_plain(terminal, byte,
                   is_key(terminal, byte, VEOL) || (is_key(terminal, byte, VEOL2) && is_extended));
    }
}

static bool take_flow_key(struct terminal *terminal, uint8_t byte)
{
    if (is_key(terminal, byte, VSTART))
        terminal_start(terminal);
    else if (is_key(terminal, byte, VSTOP))
        terminal_stop(terminal);
    else
        return false;
    return true;
}

static bool take_signal_key(struct terminal *terminal, uint8_t byte)
{
    const int signal = is_key(terminal, byte, VINTR)   ? SIGINT
                       : is_key(terminal, byte, VQUIT) ? SIGQUIT
                       : is_key(terminal, byte, VSUSP) ? SIGTSTP
                                                       : 0;

    if (!signal)
        return false;
    terminal_signal_foreground(terminal, signal);
    if (!has(terminal, NOFLSH)) {
        terminal_flush_output(terminal);
        terminal_flush_input(terminal);
    }
    if (terminal->modes.input & IXON)
        terminal_start(terminal);
    if (has(terminal, ECHO))
        echo(terminal, byte);
    return true;
}

static void take_unquoted(struct terminal *terminal, uint8_t byte)
{
    const uint32_t modes = terminal->modes.input;

    if (byte == '\r' && modes & IGNCR)
        return;
    const bool becomes_new_line = byte == '\r' && modes & ICRNL;

    if (becomes_new_line)
        byte = '\n';
    else if (byte == '\n' && modes & INLCR)
        byte = '\r';
    if (has(terminal, ICANON)) {
        edit(terminal, byte);
    } else if (becomes_new_line && has(terminal, ECHO)) {
        terminal_show(terminal, byte);
        keep(terminal, byte, false);
    } else {
        take_plain(terminal, byte, false);
    }
}

void terminal_receive(struct terminal *terminal, uint8_t byte)
{
    const uint32_t modes = terminal->modes.input;
    const bool is_quoted = terminal->is_quoting;

    terminal->is_quoting = false;
    if (modes & ISTRIP)
        byte &= 0x7f;
    if (modes & IUCLC && has(terminal, IEXTEN) && byte >= 'A' && byte <= 'Z')
        byte += 'a' - 'A';
    if (has(terminal, EXTPROC)) {
        keep(terminal, byte, false);
        return;
    }
    if (!is_quoted && ((modes & IXON && take_flow_key(terminal, byte)) ||
                       (has(terminal, ISIG) && take_signal_key(terminal, byte))))
        return;
    if (modes & IXON && modes & IXANY)
        terminal_start(terminal);
    if (is_quoted)
        take_plain(terminal, byte, false);
    else
        take_unquoted(terminal, byte);
}

bool terminal_has_room_for_input(const struct terminal *terminal)
{
    return !terminal->is_input_stopped && queue_room(&terminal->input) >= MOST_BYTES_PER_KEY;
}

void terminal_announce_input(struct terminal *terminal)
{
    terminal_release_output(terminal);
    if (queue_readable(&terminal->input))
        terminal_tell_slaves(terminal, POLLIN);
}

static bool marks_eof(const struct terminal *terminal, uint32_t place)
{
    return ends_line(terminal, place) && queue_at(&terminal->input, place) == NO_CHARACTER;
}

uint32_t terminal_measure_line(const struct terminal *terminal, size_t most, bool *ends_in_eof)
{
    const struct queue *input = &terminal->input;
    uint32_t place = input->taken;

    while (!(*ends_in_eof = marks_eof(terminal, place)) && place - input->taken < most)
        if (ends_line(terminal, place++))
            break;
    return place - input->taken;
}

uint32_t terminal_count_input(const struct terminal *terminal)
{
    uint32_t bytes = 0;

    for (uint32_t place = terminal->input.taken; place != terminal->input.released; place++)
        bytes += !marks_eof(terminal, place);
    return bytes;
}

void terminal_flush_input(struct terminal *terminal)
{
    terminal->input.taken = terminal->input.released = terminal->input.added;
    terminal->is_quoting = terminal->is_reprinting = false;
    terminal_post(terminal, TIOCPKT_FLUSHREAD, 0);
    terminal_tell_master(terminal, POLLOUT);
}

/* Whatever has been typed can be read at once, as one line if there are to be lines. */
void terminal_regroup_input(struct terminal *terminal)
{
    memset(terminal->line_ends, 0, sizeof terminal->line_ends);
    terminal->input.released = terminal->input.added;
    if (edits_lines(terminal) && queue_readable(&terminal->input))
        mark(terminal, terminal->input.added - 1, true);
    terminal->is_quoting = terminal->is_reprinting = false;
}
