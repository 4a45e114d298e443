/* TCP's urgent byte, and its mark. */
#include "sockets.h"

static int ends[2];

static void begin(const char *name)
{
    puts(name);
    make_tcp_pair(ends);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    set_number(ends[0], IPPROTO_TCP, 1 /* TCP_NODELAY */, 1);
}

static void receive(const char *what, int flags)
{
    char bytes[20];
    int unread = -1;

    ioctl(ends[1], FIONREAD, &unread);
    printf("  events %#x, at mark %d, unread %d, ", events_of(ends[1]), sockatmark(ends[1]),
           unread);
    show_bytes(what, bytes, recv(ends[1], bytes, sizeof bytes, flags));
}

/* It returns once the peer has it all. */
static void send_text(const char *text, int flags)
{
    SHOW(send(ends[0], text, strlen(text), flags));
    for (int unsent = 1; unsent;)
        ioctl(ends[0], TIOCOUTQ, &unsent);
}

static void read_apart(void)
{
    begin("apart");
    fcntl(ends[1], F_SETOWN, getpid());
    receive("none yet", MSG_OOB);
    send_text("abc!", MSG_OOB);
    send_text("def", 0);
    SHOW(await_signal(SIGURG).si_code);
    receive("peek", MSG_OOB | MSG_PEEK);
    receive("urgent", MSG_OOB);
    receive("again", MSG_OOB);
    receive("before", MSG_WAITALL);
    receive("peek after", MSG_PEEK);
    receive("after", 0);
    receive("nothing", 0);
}

static void read_alone(void)
{
    begin("alone");
    send_text("!", MSG_OOB);
    receive("urgent", MSG_OOB);
    send_text("?", MSG_OOB);
    receive("passed over", 0);
    receive("too late", MSG_OOB);
}

static void read_inline(void)
{
    begin("inline");
    set_number(ends[1], SOL_SOCKET, SO_OOBINLINE, 1);
    send_text("ab!", MSG_OOB);
    send_text("c", 0);
    receive("urgent", MSG_OOB);
    receive("before", 0);
    receive("from the mark", 0);
    receive("nothing", 0);
}

static void read_two(void)
{
    begin("two");
    send_text("a!", MSG_OOB);
    send_text("b?", MSG_OOB);
    receive("before", 0);
    receive("urgent", MSG_OOB);
}

static void read_behind_much(void)
{
    static char bytes[1000000];
    long before = 0;

    begin("behind more than the buffers hold");
    bytes[sizeof bytes - 1] = '!';
    const pid_t sender =
        IN_CHILD(_exit(send(ends[0], bytes, sizeof bytes, MSG_OOB) != sizeof bytes));

    set_number(ends[1], SOL_SOCKET, SO_OOBINLINE, 1);
    while (before < (long)sizeof bytes - 1) {
        await_events(ends[1], POLLIN);
        before += read(ends[1], bytes, sizeof bytes - 1 - before);
    }
    show_fate("sender", sender);
    await_events(ends[1], POLLIN);
    receive("last", 0);
}

int main(void)
{
    block(SIGURG);
    read_apart();
    read_alone();
    read_inline();
    read_two();
    read_behind_much();
    return 0;
}
