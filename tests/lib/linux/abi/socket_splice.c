/* splice, tee and vmsplice, between pipes, files and sockets. */
#include <sys/uio.h>

#include "sockets.h"

enum {
    BYTES = 1000000,
};

static int one[2], other[2];

static void use_pipes(void)
{
    char got[9] = "";

    SHOW(splice(one[0], NULL, other[1], NULL, 9, SPLICE_F_NONBLOCK));
    SHOW(vmsplice(one[1], (struct iovec[]){{"abc", 3}, {"defg", 4}}, 2, 0));
    SHOW(tee(one[0], other[1], 5, 0));
    SHOW(splice(one[0], NULL, other[1], NULL, 2, 0));
    show_read("other", other[0], 99);
    SHOW(vmsplice(one[0], &(struct iovec){got, 8}, 1, 0));
    puts(got);
    SHOW(vmsplice(one[0], &(struct iovec){got, 8}, 1, SPLICE_F_NONBLOCK));
    SHOW(splice(one[0], NULL, one[1], NULL, 1, 0));
    SHOW(splice(one[1], NULL, other[1], NULL, 1, 0));
    SHOW(splice(one[0], &(loff_t){0}, other[1], NULL, 1, 0));
    SHOW(splice(one[0], NULL, other[1], NULL, 1, 0x100));
    SHOW(splice(one[0], NULL, 99, NULL, 1, 0));
    SHOW(splice(98, NULL, 99, NULL, 0, 0));
}

static void use_file(void)
{
    const int file = open("file", O_RDWR | O_CREAT, 0600);
    loff_t position = 2;

    put(file, "0123456789");
    SHOW(splice(file, &position, one[1], NULL, 4, 0));
    SHOW(position);
    SHOW(splice(file, NULL, one[1], NULL, 4, 0));
    SHOW(splice(one[0], NULL, file, NULL, 3, 0));
    SHOW(splice(one[0], NULL, file, &(loff_t){0}, 9, 0));
    SHOW(lseek(file, 0, SEEK_CUR));
    lseek(file, 0, SEEK_SET);
    show_read("file", file, 99);
    SHOW(splice(file, &(loff_t){-1}, one[1], NULL, 4, 0));
    SHOW(splice(file, (loff_t *)8, one[1], NULL, 4, 0));
    SHOW(splice(file, NULL, file, NULL, 4, 0));
    SHOW(tee(file, one[1], 4, 0));
    SHOW(vmsplice(file, &(struct iovec){"x", 1}, 1, 0));
    put(one[1], "kept");
    SHOW(splice(one[0], NULL, open("file", O_WRONLY | O_APPEND), NULL, 4, 0));
    SHOW(splice(one[0], NULL, socket(AF_UNIX, SOCK_STREAM, 0), NULL, 4, 0));
    show_read("pipe", one[0], 99);
}

/* The socket takes only part of many writes, and the pipe must keep the rest in order. */
static void relay(int from, int to)
{
    fcntl(to, F_SETFL, O_NONBLOCK);
    set_number(to, SOL_SOCKET, SO_SNDBUF, 5000);
    for (long held; (held = splice(from, NULL, one[1], NULL, BYTES, 0)) > 0;) {
        while (held > 0) {
            await_events(to, POLLOUT);
            const long moved = splice(one[0], NULL, to, NULL, held, 0);

            held -= moved > 0 ? moved : 0;
        }
    }
}

static void use_sockets(void)
{
    static unsigned char bytes[BYTES];
    int in[2], out[2];
    long got = 0, wrong = 0;

    make_tcp_pair(in);
    const pid_t writer = IN_CHILD({
        for (long i = 0; i < BYTES; i++)
            bytes[i] = i % 251;
        _exit(write(in[0], bytes, BYTES) != BYTES);
    });

    close(in[0]);
    socketpair(AF_UNIX, SOCK_STREAM, 0, out);
    const pid_t relayer = IN_CHILD(relay(in[1], out[0]));

    close(out[0]);
    for (long more; (more = read(out[1], bytes + got, BYTES - got)) > 0;)
        got += more;
    for (long i = 0; i < got; i++)
        wrong += bytes[i] != i % 251;
    printf("%ld bytes, %ld wrong\n", got, wrong);
    show_fate("writer", writer);
    show_fate("relay", relayer);
}

static void close_ends(void)
{
    block(SIGPIPE);
    put(one[1], "x");
    close(one[1]);
    SHOW(splice(one[0], NULL, other[1], NULL, 9, 0));
    SHOW(splice(one[0], NULL, other[1], NULL, 9, 0));
    close(other[0]);
    SHOW(splice(open("file", O_RDONLY), NULL, other[1], NULL, 9, 0));
    SHOW(was_sent(SIGPIPE));
}

int main(void)
{
    if (pipe(one) || pipe(other))
        return 1;
    use_pipes();
    use_file();
    use_sockets();
    close_ends();
    return 0;
}
