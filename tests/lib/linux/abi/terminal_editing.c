/* The line discipline: what each key does in each mode, and what output becomes. */
#include <pty.h>
#include <stdint.h>
#include <termios.h>

#include "streams.h"

struct typing {
    const char *name, *keys;
    tcflag_t input, output, local; /* those to flip */
};

static const struct typing TYPINGS[] = {
    {"lines", .keys = "one\rtwo\nthr"},
    {"erase", .keys = "abc\177\177x\n\177y\n"},
    {"erase without ECHOE", "abc\177x\n", .local = ECHOE},
    {"erase controls", .keys = "a\001\002\177\n"},
    {"erase controls without ECHOCTL", "a\001\002\177\n", .local = ECHOCTL},
    {"erase tabs", .keys = "ab\tc\001\t\177\177\177\177\n"},
    {"erase UTF-8", "a\303\251\177\n", .input = IUTF8},
    {"erase a byte", .keys = "a\303\251\177\n"},
    {"erase on paper", "abc\177\177d\177\177\177e\n", .local = ECHOPRT},
    {"word", .keys = "one two_2.. \027x\027\027\027y\n"},
    {"kill", .keys = "abc\025d\n"},
    {"kill without ECHOKE", "abc\025d\n", .local = ECHOKE},
    {"kill without ECHOK", "abc\025d\n", .local = ECHOK},
    {"no echo", "ab\177c\025d\n", .local = ECHO},
    {"echo of new lines", "ab\n", .local = ECHO | ECHONL},
    {"quote", .keys = "a\026\177\026\003\026\n\026\rb\n"},
    {"without IEXTEN", "a\026\027\022\n", .local = IEXTEN},
    {"reprint", .keys = "x\nab\001\022c\n"},
    {"end of file", .keys = "ab\004\004c\n\004"},
    {"other ends", .keys = "a;b|c\n"},
    {"interrupt", "ab\003c\n", .local = ECHO},
    {"interrupt without flush", "a\nb\003c\034\032\n", .local = NOFLSH},
    {"without ISIG", "a\003\034\032\n", .local = ISIG},
    {"IGNCR", "a\rb\n", .input = IGNCR},
    {"INLCR", "a\nb\r", .input = INLCR},
    {"without ICRNL", "a\rb\n", .input = ICRNL},
    {"ISTRIP and IUCLC", "A\341B\n", .input = ISTRIP | IUCLC},
    {"PARMRK", "a\377\n", .input = PARMRK},
    {"flow keys", .keys = "a\023b\021c\n"},
    {"without IXON", "a\023b\021c\n", .input = IXON},
    {"IXANY", "a\023b\n", .input = IXANY},
    {"raw", "a\177\004\n\r\025", .local = ICANON},
    {"EXTPROC", "a\177\003\r", .local = EXTPROC | ICANON},
    {"without OPOST", "a\n", .output = OPOST},
    {"OLCUC and XTABS", "a\tbc\t\n", .output = OLCUC | XTABS},
};

static int master, slave;

static void open_pair(const struct typing *typing)
{
    struct termios modes;

    close(master), close(slave);
    if (openpty(&master, &slave, NULL, NULL, NULL) || tcgetattr(slave, &modes))
        exit(1);
    modes.c_iflag ^= typing->input;
    modes.c_oflag ^= typing->output;
    modes.c_lflag ^= typing->local;
    modes.c_cc[VEOL] = ';';
    modes.c_cc[VEOL2] = '|';
    tcsetattr(slave, TCSANOW, &modes);
    fcntl(master, F_SETFL, O_NONBLOCK);
    fcntl(slave, F_SETFL, O_NONBLOCK);
}

/* Linux passes bytes on in the background, but finishes that before a read says EAGAIN. */
static void show_shown(void)
{
    char bytes[400];
    long count = 0;

    for (long more; (more = read(master, bytes + count, sizeof bytes - count)) > 0;)
        count += more;
    show_bytes("  shown", bytes, count);
}

static void show_input(int has_lines)
{
    char bytes[100];
    long count = 0;

    for (long more; (more = read(slave, bytes + count, sizeof bytes - count)) >= 0;) {
        if (has_lines)
            show_bytes("  line", bytes, more);
        else
            count += more;
    }
    if (!has_lines)
        show_bytes("  bytes", bytes, count);
}

static void type(const struct typing *typing)
{
    puts(typing->name);
    open_pair(typing);
    put(master, typing->keys);
    show_input(!(typing->local & ICANON));
    show_shown();
}

static uint32_t draw(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

/* With NOFLSH, since what a flush takes of the echo depends on Linux's timing. */
static void type_at_random(void)
{
    static const char KEYS[] = "aB_ .;|\t\t\r\n\b\001\003\004\022\025\026\027\177\177\303\251";
    char name[80], keys[24] = "";
    struct typing typing = {name, keys, .input = draw() & (IUTF8 | ICRNL | INLCR | IGNCR)};

    typing.output = draw() & (OLCUC | ONLCR | OCRNL | ONOCR | ONLRET);
    typing.output |= draw() % 2 ? XTABS : draw() % 4 ? 0 : OPOST;
    typing.local = draw() & (ECHOE | ECHOK | ECHOKE | ECHOCTL | ECHONL | ISIG);
    typing.local |= NOFLSH | (draw() % 4 ? 0 : draw() & (ECHO | IEXTEN | ICANON));
    for (size_t i = 0; i < sizeof keys - 1; i++)
        keys[i] = KEYS[draw() % (sizeof KEYS - 1)];
    snprintf(name, sizeof name, "flipped %#o %#o %#o", typing.input, typing.output, typing.local);
    show_bytes("keys", keys, sizeof keys - 1);
    type(&typing);
}

static void write_output(tcflag_t flipped)
{
    open_pair(&(struct typing){.output = flipped});
    put(slave, "\ra\tb\r\r\nc\b\td\n\re");
    show_shown();
}

static void set_waits(int least, int tenths)
{
    struct termios modes;

    tcgetattr(slave, &modes);
    cfmakeraw(&modes);
    modes.c_cc[VMIN] = least;
    modes.c_cc[VTIME] = tenths;
    tcsetattr(slave, TCSANOW, &modes);
    fcntl(slave, F_SETFL, 0);
}

static void wait_for_bytes(void)
{
    open_pair(&(struct typing){0});
    set_waits(0, 0);
    show_read("polling", slave, 10);
    set_waits(0, 1);
    show_read("timed out", slave, 10);
    put(master, "ab");
    show_read("in time", slave, 10);
    set_waits(5, 1);
    put(master, "abc");
    show_read("a pause after some", slave, 10);
    set_waits(3, 0);
    put(master, "ab");
    SHOW(events_of(slave));
    show_read("fewer than VMIN wanted", slave, 1);
    const pid_t child = IN_CHILD(show_read("VMIN", slave, 3));

    put(master, "c");
    put(master, "d");
    show_fate("reader", child);
}

static void flip_lines(void)
{
    struct termios modes;

    events_of(slave);
    tcgetattr(slave, &modes);
    modes.c_lflag ^= ICANON;
    tcsetattr(slave, TCSANOW, &modes);
}

static void read_in_parts(void)
{
    static char line[6000];
    int count;

    open_pair(&(struct typing){.local = ECHO});
    put(master, "abcd\004ef");
    events_of(slave);
    ioctl(slave, FIONREAD, &count);
    SHOW(count);
    show_read("part", slave, 3);
    show_read("rest", slave, 1);
    show_read("no end of file follows", slave, 10);
    flip_lines();
    show_read("an unfinished line", slave, 1);
    flip_lines();
    show_read("becomes a line", slave, 10);
    memset(line, 'x', sizeof line - 2);
    line[sizeof line - 2] = '\n';
    put(master, line);
    await_events(slave, POLLIN);
    SHOW(read(slave, line, sizeof line));
    SHOW(line[4095]);
}

/* Far more than any buffer holds, so each side has to wait for the other. */
static void pour(int from, int to)
{
    enum {
        BYTES = 300000
    };
    static unsigned char bytes[BYTES];
    long got = 0, wrong = 0;

    fcntl(from, F_SETFL, 0);
    fcntl(to, F_SETFL, 0);
    const pid_t child = IN_CHILD({
        for (long i = 0; i < BYTES; i++)
            bytes[i] = i % 251;
        _exit(write(from, bytes, BYTES) != BYTES);
    });

    for (long more; got < BYTES && (more = read(to, bytes + got, BYTES - got)) > 0;)
        got += more;
    for (long i = 0; i < got; i++)
        wrong += bytes[i] != i % 251;
    printf("%ld bytes, %ld wrong\n", got, wrong);
    show_fate("writer", child);
}

int main(void)
{
    master = slave = -1;
    for (size_t i = 0; i < sizeof TYPINGS / sizeof *TYPINGS; i++)
        type(&TYPINGS[i]);
    for (int i = 0; i < 200; i++)
        type_at_random();
    write_output(0);
    write_output(ONLCR | OCRNL | XTABS);
    write_output(ONLCR | ONOCR | ONLRET | XTABS);
    wait_for_bytes();
    read_in_parts();
    set_waits(1, 0);
    pour(master, slave);
    pour(slave, master);
    return 0;
}
