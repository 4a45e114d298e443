/* One of a ring of replicas, each on a core of its own: it numbers messages to the next. */
#include "tests/lib/patina/tasks.h"

enum {
    CAPACITY = 32,
};

static long share;
static char previous[32], next[32];

/* Each way of waiting in turn, with deadlines that race with the messages. */
static void *receive_all(void *unused)
{
    patina_handle inward = must(patina_channel_from(previous, 0, sizeof(long), CAPACITY));
    patina_handle event = must(patina_event_create());
    long expected = 0;

    must(patina_event_add(event, inward));
    for (long turn = 0, number = 0; number != -EPIPE; turn++) {
        if (turn % 3 == 0)
            number = receive_number(patina_event_wait(event, FOREVER), NO_WAIT);
        else
            number = receive_number(inward, turn % 3 == 1 ? FOREVER : in(turn % 64 * 1000));
        CHECK(number == -EPIPE || (number == -ETIMEDOUT && turn % 3 == 2) || number == expected++);
    }
    printf("received %ld on core %u\n", expected, janus_core());
    return unused;
}

int main(void)
{
    long replicas = parameter("replicas");

    share = parameter("messages") / replicas;
    (void)snprintf(previous, sizeof(previous), "relay-%ld",
                   (janus_core() + replicas - 1) % replicas);
    (void)snprintf(next, sizeof(next), "relay-%ld", (janus_core() + 1) % replicas);
    pthread_t receiver = start(receive_all, NULL);
    patina_handle outward = must(patina_channel_to(next, 0, FOREVER));

    for (long i = 0; i < share; i++)
        must(send_number(outward, i, FOREVER));
    must(patina_close(outward));
    finish(receiver);
    return 0;
}
