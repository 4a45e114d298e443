/* Channels between components that behave. */
#include <interfaces/control.h>

#include "driver.h"

const char *const peers[PEERS] = {"peer-0", "peer-1", "peer-2"};

void command(int peer, enum task task, long amount, enum ending ending)
{
    static struct {
        patina_handle channel;
        bool is_doomed;
    } lines[PEERS];
    struct order order = {task, ending, amount, janus_thread()};

    if (lines[peer].is_doomed) {
        while (ring_of(lines[peer].channel)->memory->is_open)
            patina_sleep_until(in(MS));
        CHECK(patina_channel_send(lines[peer].channel, &order, sizeof(order), FOREVER) == -EPIPE);
        must(patina_close(lines[peer].channel));
    }
    if (lines[peer].is_doomed || !lines[peer].channel)
        lines[peer].channel = must(patina_channel_to(peers[peer], ORDERS, FOREVER));
    must(patina_channel_send(lines[peer].channel, &order, sizeof(order), FOREVER));
    lines[peer].is_doomed = ending != THEN_CLOSE;
}

patina_handle from_peer(int peer)
{
    return must(patina_channel_from(peers[peer], PORT, sizeof(long), CAPACITY));
}

patina_handle to_peer(int peer)
{
    return must(patina_channel_to(peers[peer], PORT, FOREVER));
}

void expect_end(patina_handle inward)
{
    CHECK(receive_number(inward, FOREVER) == -EPIPE && receive_number(inward, NO_WAIT) == -EPIPE);
    must(patina_close(inward));
}

static patina_handle inward, outward;

static void start_echo(void)
{
    command(0, TASK_ECHO, 0, THEN_CLOSE);
    inward = from_peer(0);
    outward = to_peer(0);
}

static void stop_echo(void)
{
    must(patina_close(outward));
    expect_end(inward);
}

static void messages_go_one_way(void)
{
    char large[sizeof(long) + 1] = {0};

    start_echo();
    CHECK(send_number(inward, 1, FOREVER) == -EBADF && receive_number(outward, FOREVER) == -EBADF);
    CHECK(patina_channel_send(outward, large, sizeof(large), FOREVER) == -EMSGSIZE);
    CHECK(receive_number(inward, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(receive_number(inward, end));
    /* Both rings, and one in the peer's hand. */
    for (long i = 0; i < 2 * CAPACITY + 1; i++)
        must(send_number(outward, i, FOREVER));
    CHECK(send_number(outward, 0, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(send_number(outward, 0, end));
    for (long i = 0; i < 2 * CAPACITY + 1; i++)
        CHECK(receive_number(inward, FOREVER) == i);
    stop_echo();
}

static void *receive_one(void *unused)
{
    (void)unused;
    return (void *)receive_number(inward, FOREVER);
}

static void *receive_impatiently(void *unused)
{
    CHECK_TIMES_OUT(receive_number(inward, end));
    return unused;
}

static void threads_share_an_end(void)
{
    const long ranks[] = {1, 0, 2};
    pthread_t threads[3];

    start_echo();
    for (int i = 0; i < 3; i++)
        threads[i] = start_at(33 - ranks[i], receive_one, 0);
    finish(start_at(34, receive_impatiently, 0));
    for (long i = 0; i < 3; i++)
        must(send_number(outward, i, FOREVER));
    for (int i = 0; i < 3; i++)
        CHECK(result_of(threads[i]) == ranks[i]);
    stop_echo();
}

static void events_span_components(void)
{
    patina_handle event = must(patina_event_create()), from[PEERS], to[PEERS];

    for (int i = 0; i < PEERS; i++) {
        command(i, TASK_ECHO, 0, THEN_CLOSE);
        from[i] = from_peer(i);
        to[i] = to_peer(i);
        must(patina_event_add(event, from[i]));
    }
    for (long i = 0; i < 10L * PEERS; i++) {
        must(send_number(to[i % PEERS], i, FOREVER));
        CHECK(patina_event_wait(event, FOREVER) == from[i % PEERS]);
        CHECK(receive_number(from[i % PEERS], NO_WAIT) == i);
    }
    for (int i = PEERS - 1; i >= 0; i--) {
        must(patina_close(to[i]));
        CHECK(patina_event_wait(event, FOREVER) == from[i]);
        expect_end(from[i]);
    }
    must(patina_close(event));
}

static void a_sending_end_is_ready_with_room(void)
{
    patina_handle event = must(patina_event_create());

    start_echo();
    must(patina_event_add(event, outward));
    for (long i = 0; i < 2 * CAPACITY + 1; i++)
        CHECK(patina_event_wait(event, FOREVER) == outward && !send_number(outward, i, NO_WAIT));
    CHECK_TIMES_OUT(patina_event_wait(event, end));
    for (long i = 0; i < 2 * CAPACITY + 1; i++) {
        CHECK(receive_number(inward, FOREVER) == i);
        CHECK(patina_event_wait(event, FOREVER) == outward);
    }
    stop_echo();
    must(patina_close(event));
}

int main(void)
{
    run_at(30);
    RUN(messages_go_one_way);
    RUN(threads_share_an_end);
    RUN(events_span_components);
    RUN(a_sending_end_is_ready_with_room);
    run_waker_checks();
    run_set_up_checks();
    run_death_checks();
    run_manager_checks();
    for (int i = 0; i < PEERS; i++)
        control_destroy(janus_find(peers[i]));
    return 0;
}
