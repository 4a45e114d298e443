/* An 8-byte message to another process, and its answer, over two pipes. */
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/harness/linux/linux.h"
#include "bench/meter.h"

struct end {
    int inward;
    int outward;
    int events; /* -1 to wait in read */
};

static struct end make_end(const int *inward, const int *outward, bool uses_events)
{
    struct end end = {inward[0], outward[1], -1};

    close(inward[1]);
    close(outward[0]);
    if (uses_events) {
        end.events = must(epoll_create1(0), "epoll_create1");
        must(epoll_ctl(end.events, EPOLL_CTL_ADD, end.inward,
                       &(struct epoll_event){.events = EPOLLIN}),
             "epoll_ctl");
    }
    return end;
}

static inline long receive(const struct end *end, uint64_t *message)
{
    struct epoll_event event;

    if (end->events >= 0 && epoll_wait(end->events, &event, 1, -1) != 1)
        return -1;
    return read(end->inward, message, sizeof(*message));
}

static _Noreturn void echo(struct end end)
{
    uint64_t message;

    while (receive(&end, &message) > 0) {
        message++;
        if (write(end.outward, &message, sizeof(message)) < 0)
            break;
    }
    _exit(EXIT_SUCCESS);
}

void measure_pipes(const struct trip *trip)
{
    int there[2];
    int back[2];

    must(pipe(there), "pipe");
    must(pipe(back), "pipe");
    run_at(HIGH);
    pid_t child = must(fork(), "fork");
    if (child == 0)
        echo(make_end(there, back, trip->uses_events));
    struct end end = make_end(back, there, trip->uses_events);
    if (trip->echo_is_higher)
        run_at(LOW);

    for (meter_begin(trip->name); meter_wants_more();) {
        uint64_t question = meter.rounds;
        uint64_t answer = 0;
        uint64_t start = meter_start();
        long sent = write(end.outward, &question, sizeof(question));
        long length = receive(&end, &answer);

        meter_stop(start);
        meter_check(sent == length && answer == question + 1, "an answer is wrong");
    }
    close(end.outward);
    must(waitpid(child, NULL, 0), "waitpid");
    meter_report();
}
