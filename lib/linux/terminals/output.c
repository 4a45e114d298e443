/* What goes to the master: the output modes, the cursor's column, and stopping and starting. */
#include "terminal.h"

enum {
    TAB_COLUMNS = 8,
    ROOM_FOR_ECHO = 4096,
    /* Linux has passed so much on to the master at once, where no flush reaches it. */
    BYTES_BEYOND_RECALL = 4095,
};

bool terminal_has_room_for_output(const struct terminal *terminal)
{
    return !terminal->is_stopped && queue_room(&terminal->output) > ROOM_FOR_ECHO;
}

void terminal_show_raw(struct terminal *terminal, uint8_t byte)
{
    if (queue_room(&terminal->output))
        queue_add(&terminal->output, byte);
}

static void show_new_line(struct terminal *terminal)
{
    if (terminal->modes.output & (ONLRET | ONLCR))
        terminal->column = 0;
    if (terminal->modes.output & ONLCR)
        terminal_show_raw(terminal, '\r');
    terminal->line_column = terminal->column;
    terminal_show_raw(terminal, '\n');
}

static void show_return(struct terminal *terminal)
{
    const uint32_t modes = terminal->modes.output;

    if (modes & ONOCR && terminal->column == 0)
        return;
    if (!(modes & OCRNL) || modes & ONLRET)
        terminal->line_column = terminal->column = 0;
    terminal_show_raw(terminal, modes & OCRNL ? '\n' : '\r');
}

static void show_tab(struct terminal *terminal)
{
    uint32_t spaces = TAB_COLUMNS - terminal->column % TAB_COLUMNS;

    terminal->column += spaces;
    if ((terminal->modes.output & TABDLY) != XTABS)
        terminal_show_raw(terminal, '\t');
    else
        while (spaces--)
            terminal_show_raw(terminal, ' ');
}

static void show_other(struct terminal *terminal, uint8_t byte)
{
    if (terminal->modes.output & OLCUC && byte >= 'a' && byte <= 'z')
        byte -= 'a' - 'A';
    if (byte == '\b' && terminal->column)
        terminal->column--;
    if (!is_control(byte) && !continues_character(terminal, byte))
        terminal->column++;
    terminal_show_raw(terminal, byte);
}

void terminal_show(struct terminal *terminal, uint8_t byte)
{
    if (!(terminal->modes.output & OPOST))
        terminal_show_raw(terminal, byte);
    else if (byte == '\n')
        show_new_line(terminal);
    else if (byte == '\r')
        show_return(terminal);
    else if (byte == '\t')
        show_tab(terminal);
    else
        show_other(terminal, byte);
}

void terminal_release_output(struct terminal *terminal)
{
    if (terminal->is_stopped || terminal->output.released == terminal->output.added)
        return;
    terminal->output.released = terminal->output.added;
    terminal_tell_master(terminal, POLLIN);
}

void terminal_flush_output(struct terminal *terminal)
{
    struct queue *output = &terminal->output;

    if (queue_readable(output) > BYTES_BEYOND_RECALL)
        output->released = output->taken + BYTES_BEYOND_RECALL;
    output->added = output->released;
    terminal_post(terminal, TIOCPKT_FLUSHWRITE, 0);
    terminal_tell_slaves(terminal, POLLOUT);
}

void terminal_stop(struct terminal *terminal)
{
    if (terminal->is_stopped)
        return;
    terminal->is_stopped = true;
    terminal_post(terminal, TIOCPKT_STOP, TIOCPKT_START);
}

void terminal_start(struct terminal *terminal)
{
    if (!terminal->is_stopped || terminal->is_stopped_by_call)
        return;
    terminal->is_stopped = false;
    terminal_post(terminal, TIOCPKT_START, TIOCPKT_STOP);
    terminal_release_output(terminal);
    terminal_tell_slaves(terminal, POLLOUT);
}

void terminal_post(struct terminal *terminal, uint8_t news, uint8_t outdated)
{
    if (!terminal->has_packets)
        return;
    terminal->news = (terminal->news & ~outdated) | news;
    terminal_tell_master(terminal, POLLIN | POLLPRI);
}
