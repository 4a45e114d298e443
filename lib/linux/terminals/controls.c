/* A terminal's ioctls. */
#include <signal.h>
#include <string.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/process.h"
#include "terminal.h"

/* Newer C libraries use these, with the speeds in bits a second. */
struct modes_with_speeds {
    struct terminal_modes modes;
    uint32_t input_speed, output_speed;
};

#define TCGETS2 _IOR('T', 0x2a, struct modes_with_speeds)
#define TCSETS2 _IOW('T', 0x2b, struct modes_with_speeds)
#define TCSETSW2 _IOW('T', 0x2c, struct modes_with_speeds)
#define TCSETSF2 _IOW('T', 0x2d, struct modes_with_speeds)

enum {
    OTHER_SPEED = CBAUDEX, /* one that has no code */
    INPUT_SPEED_SHIFT = 16,
    SLOW_CODES = 15,
};

static uint32_t speed_of(uint32_t code, uint32_t other)
{
    static const uint32_t SPEEDS[] = {
        0,       50,      75,      110,     134,     150,     200,     300,
        600,     1200,    1800,    2400,    4800,    9600,    19200,   38400,
        57600,   115200,  230400,  460800,  500000,  576000,  921600,  1000000,
        1152000, 1500000, 2000000, 2500000, 3000000, 3500000, 4000000,
    };

    if (code == OTHER_SPEED)
        return other;
    return SPEEDS[code & CBAUDEX ? SLOW_CODES + (code & SLOW_CODES) : code];
}

static struct modes_with_speeds with_speeds(const struct terminal *terminal)
{
    const uint32_t input_code = terminal->modes.control >> INPUT_SPEED_SHIFT & CBAUD;
    const uint32_t output = speed_of(terminal->modes.control & CBAUD, terminal->output_speed);

    return (struct modes_with_speeds){
        terminal->modes, input_code ? speed_of(input_code, terminal->input_speed) : output, output};
}

static bool has_usual_flow_keys(const struct terminal_modes *modes)
{
    return modes->input & IXON && modes->characters[VSTOP] == ('S' ^ 0x40) &&
           modes->characters[VSTART] == ('Q' ^ 0x40);
}

static void change_modes(struct terminal *terminal, const struct terminal_modes *modes)
{
    const struct terminal_modes old = terminal->modes;

    terminal->modes = *modes;
    terminal->modes.control = (modes->control & ~(CSIZE | PARENB)) | CS8 | CREAD;
    if (has_usual_flow_keys(&old) != has_usual_flow_keys(modes))
        terminal_post(terminal, has_usual_flow_keys(modes) ? TIOCPKT_DOSTOP : TIOCPKT_NOSTOP,
                      TIOCPKT_DOSTOP | TIOCPKT_NOSTOP);
    if ((old.local | modes->local) & EXTPROC)
        terminal_post(terminal, TIOCPKT_IOCTL, 0);
    if ((old.local ^ modes->local) & (ICANON | EXTPROC))
        terminal_regroup_input(terminal);
    if (old.input & ~modes->input & IXON)
        terminal_start(terminal);
    terminal_announce_input(terminal);
}

/* Output has always drained: it is the master's as soon as it is written. */
static long set_modes(struct terminal *terminal, const void *callers, size_t bytes, bool flushes)
{
    struct modes_with_speeds wanted = with_speeds(terminal);
    const long status = terminal_check_foreground(terminal, SIGTTOU);

    if (status < 0)
        return status;
    if (posix_copy_in(&wanted, callers, bytes) < 0)
        return -EFAULT;
    if (flushes)
        terminal_flush_input(terminal);
    terminal->input_speed = wanted.input_speed;
    terminal->output_speed = wanted.output_speed;
    change_modes(terminal, &wanted.modes);
    note_demand(terminal);
    return 0;
}

static long get_modes(const struct terminal *terminal, void *callers, size_t bytes)
{
    const struct modes_with_speeds modes = with_speeds(terminal);

    return posix_copy_out(callers, &modes, bytes);
}

void terminals_signal(struct description *side, int signal)
{
    terminal_signal_foreground(side_of(side)->terminal, signal);
}

void terminals_on_demand(struct description *side, void (*function)(void))
{
    side_of(side)->terminal->on_demand = function;
}

void terminals_resize(struct description *side, const struct winsize *size)
{
    struct terminal *terminal = side_of(side)->terminal;

    if (memcmp(&terminal->size, size, sizeof *size) == 0)
        return;
    terminal->size = *size;
    terminal_signal_foreground(terminal, SIGWINCH);
}

static long set_size(struct description *side, const struct winsize *callers)
{
    struct winsize size;

    if (posix_copy_in(&size, callers, sizeof size) < 0)
        return -EFAULT;
    terminals_resize(side, &size);
    return 0;
}

static long flush(struct description *side, uintptr_t which)
{
    struct terminal *terminal = side_of(side)->terminal;

    if (which > TCIOFLUSH)
        return -EINVAL;
    if (is_master(side) && which != TCOFLUSH) {
        terminal->output.taken = terminal->output.released;
        terminal_tell_slaves(terminal, POLLOUT);
    }
    if (!is_master(side) && which != TCOFLUSH)
        terminal_flush_input(terminal);
    if (!is_master(side) && which != TCIFLUSH)
        terminal_flush_output(terminal);
    return 0;
}

static void type(struct terminal *terminal, uint8_t byte)
{
    if (terminal_has_room_for_input(terminal))
        terminal_receive(terminal, byte);
    terminal_announce_input(terminal);
}

static void show(struct terminal *terminal, uint8_t byte)
{
    terminal_show_raw(terminal, byte);
    terminal_release_output(terminal);
}

static long control_flow(struct description *side, uintptr_t action)
{
    struct terminal *terminal = side_of(side)->terminal;

    if (action == TCIOFF || action == TCION) {
        const uint8_t key = terminal->modes.characters[action == TCION ? VSTART : VSTOP];

        if (key)
            (is_master(side) ? type : show)(terminal, key);
    } else if (action != TCOOFF && action != TCOON) {
        return -EINVAL;
    } else if (is_master(side)) {
        terminal->is_input_stopped = action == TCOOFF;
        terminal_tell_master(terminal, POLLOUT);
    } else if (action == TCOOFF) {
        terminal->is_stopped_by_call = true;
        terminal_stop(terminal);
    } else if (terminal->is_stopped_by_call) {
        terminal->is_stopped_by_call = false;
        terminal_start(terminal);
    }
    return 0;
}

/* A break is nothing to a pseudo-terminal. */
static long control_line(struct description *side, unsigned request, uintptr_t argument)
{
    const long status =
        is_master(side) ? 0 : terminal_check_foreground(side_of(side)->terminal, SIGTTOU);

    if (status < 0)
        return status;
    return request == TCFLSH   ? flush(side, argument)
           : request == TCXONC ? control_flow(side, argument)
                               : 0;
}

static long pretend_input(struct description *side, const uint8_t *callers)
{
    struct terminal *terminal = side_of(side)->terminal;
    uint8_t byte;

    if (!posix_is_privileged() && (is_master(side) || terminal_of_caller() != terminal))
        return -EPERM;
    if (posix_copy_in(&byte, callers, sizeof byte) < 0)
        return -EFAULT;
    (is_master(side) ? show : type)(terminal, byte);
    return 0;
}

static long give_number(int *callers, uint32_t number)
{
    return posix_copy_out(callers, &number, sizeof number);
}

static long take_switch(bool *is_on, const int *callers)
{
    int value;

    if (posix_copy_in(&value, callers, sizeof value) < 0)
        return -EFAULT;
    *is_on = value != 0;
    return 0;
}

/* There is only the usual one, whose number is 0. */
static long set_discipline(const int *callers)
{
    bool is_other;

    return take_switch(&is_other, callers) < 0 ? -EFAULT : is_other ? -EINVAL : 0;
}

static long open_peer(struct terminal *terminal, int flags)
{
    struct description *slave;
    const long status = terminal_open_slave(terminal, terminal->node, flags, &slave);

    return status < 0 ? status : posix_install(slave, flags);
}

static long control_master(struct terminal *terminal, unsigned request, void *callers)
{
    const int number = (int)(uintptr_t)callers;
    long status;

    switch (request) {
    case TIOCGPTN:
        return give_number(callers, terminal->number);
    case TIOCSPTLCK:
        return take_switch(&terminal->is_locked, callers);
    case TIOCGPTLCK:
        return give_number(callers, terminal->is_locked);
    case TIOCPKT:
        status = take_switch(&terminal->has_packets, callers);
        terminal->news = terminal->has_packets ? terminal->news : 0;
        return status;
    case TIOCGPKT:
        return give_number(callers, terminal->has_packets);
    case TIOCGPTPEER:
        return open_peer(terminal,
                         number & (O_RDWR | O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    case TIOCSIG:
        if (number != SIGINT && number != SIGQUIT && number != SIGTSTP)
            return -EINVAL;
        terminal_signal_foreground(terminal, number);
        return 0;
    default:
        return terminal_control_jobs(terminal->master, request, callers);
    }
}

long terminal_control(struct description *side, unsigned request, void *callers)
{
    struct terminal *terminal = side_of(side)->terminal;

    if (!terminal->master)
        return request == TIOCSPGRP ? -ENOTTY : -EIO;
    switch (request) {
    case TCGETS:
        return get_modes(terminal, callers, sizeof(struct terminal_modes));
    case TCGETS2:
        return get_modes(terminal, callers, sizeof(struct modes_with_speeds));
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return set_modes(terminal, callers, sizeof(struct terminal_modes), request == TCSETSF);
    case TCSETS2:
    case TCSETSW2:
    case TCSETSF2:
        return set_modes(terminal, callers, sizeof(struct modes_with_speeds), request == TCSETSF2);
    case TIOCGWINSZ:
        return posix_copy_out(callers, &terminal->size, sizeof terminal->size);
    case TIOCSWINSZ:
        return set_size(side, callers);
    case TCFLSH:
    case TCXONC:
    case TCSBRK:
    case TCSBRKP:
    case TIOCSBRK:
    case TIOCCBRK:
        return control_line(side, request, (uintptr_t)callers);
    case FIONREAD:
        return give_number(callers, is_master(side) ? queue_readable(&terminal->output)
                                                    : terminal_count_input(terminal));
    case TIOCOUTQ:
    case TIOCGETD:
        return give_number(callers, 0);
    case TIOCSETD:
        return set_discipline(callers);
    case TIOCSTI:
        return pretend_input(side, callers);
    case TIOCEXCL:
    case TIOCNXCL:
        terminal->is_exclusive[is_master(side)] = request == TIOCEXCL;
        return 0;
    case TIOCGEXCL:
        return give_number(callers, terminal->is_exclusive[is_master(side)]);
    case TIOCGDEV:
        return give_number(callers, terminals_device(terminal));
    default:
        return is_master(side) ? control_master(terminal, request, callers)
                               : terminal_control_jobs(side, request, callers);
    }
}
