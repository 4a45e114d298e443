/* Peers that close, die, restart and scribble. */
#include <interfaces/lounge.h>

#include "driver.h"

static char large[LARGE_MESSAGE];

static void a_receiver_gets_all_that_was_sent(void)
{
    for (enum ending ending = THEN_CLOSE; ending <= THEN_FAULT; ending++) {
        for (int is_late = 0; is_late < 2; is_late++) {
            command(0, TASK_SEND, CAPACITY, ending);
            patina_handle inward = from_peer(0);

            while (is_late && ring_of(inward)->memory->is_open)
                patina_sleep_until(in(MS));
            for (long i = 0; i < CAPACITY; i++)
                CHECK(receive_number(inward, FOREVER) == i);
            expect_end(inward);
        }
    }
}

static void a_blocked_sender_loses_the_ring(void)
{
    for (enum ending ending = THEN_CLOSE; ending <= THEN_FAULT; ending++) {
        command(1, TASK_IGNORE, 0, ending);
        patina_handle outward = to_peer(1);

        for (int i = 0; i < CAPACITY; i++)
            must(patina_channel_send(outward, large, sizeof(large), FOREVER));
        CHECK(patina_channel_send(outward, large, sizeof(large), FOREVER) == -EPIPE);
        CHECK(!memchr(ring_of(outward)->memory->slots, SECRET, CAPACITY * sizeof(large)));
        must(patina_close(outward));
    }
}

/* With the peer on another core, the ring goes in the middle of a copy. */
static void a_busy_sender_never_faults(void)
{
    memset(large, 0xff, sizeof(large));
    for (int round = 0; round < 4; round++) {
        command(2, TASK_DRAIN, 3, round % 2 ? THEN_FAULT : THEN_CLOSE);
        patina_handle outward = to_peer(2);
        long status = 0;

        while (status == 0 || status == -ETIMEDOUT) {
            memset(ring_of(outward)->memory->slots + sizeof(uint64_t), 0xff, sizeof(large));
            status = patina_channel_send(outward, large, sizeof(large), in(MS / 10));
        }
        CHECK(status == -EPIPE && patina_close(outward) == 0);
    }
}

static void a_former_sender_cannot_reach_the_next_ring(void)
{
    command(0, TASK_KEEP_WRITING, 0, THEN_CLOSE);
    patina_handle inward = from_peer(0);
    const char *memory = (const char *)ring_of(inward)->memory;

    while (!memchr(memory, SECRET, bytes_of(inward)))
        patina_sleep_until(in(MS));
    must(patina_close(inward));
    inward = from_peer(1);
    CHECK((const char *)ring_of(inward)->memory == memory);
    CHECK_TIMES_OUT(receive_number(inward, end));
    CHECK(!memchr(memory, SECRET, bytes_of(inward)) && patina_close(inward) == 0);
    command(0, TASK_NOTHING, 0, THEN_CLOSE);
}

static void a_sender_may_die_before_it_connects(void)
{
    command(1, TASK_NOTHING, 0, THEN_CLOSE);
    patina_handle inward = from_peer(1);

    command(1, TASK_NOTHING, 0, THEN_FAULT);
    expect_end(inward);
}

static void scribbling_neither_faults_nor_hangs(void)
{
    long moved = 0, refused = 0;

    for (long seed = 0; seed < 12; seed++) {
        int peer = (int)seed % PEERS;
        bool sends = seed % 2;

        command(peer, sends ? TASK_SCRIBBLE_RECEIVING : TASK_SCRIBBLE_SENDING, seed,
                seed / 2 % 2 ? THEN_FAULT : THEN_CLOSE);
        patina_handle channel = sends ? to_peer(peer) : from_peer(peer);
        /* The ring cannot say whether the peer is still there, so a true end is one that lasts. */
        for (int ends_seen = 0; ends_seen < 20;) {
            long buffer[2] = {0, SECRET};
            long status = sends ? send_number(channel, 1, FOREVER)
                                : patina_channel_receive(channel, buffer, sizeof(long), FOREVER);
            bool is_end = status == -EPIPE || status == -EPROTO;

            CHECK(buffer[1] == SECRET && (is_end || (size_t)status <= sizeof(long)));
            moved += status >= 0;
            refused += status == -EPROTO;
            ends_seen = is_end && !ring_of(channel)->memory->is_open ? ends_seen + 1 : 0;
            if (is_end)
                patina_sleep_until(in(ends_seen > 10 ? MS : MS / 50));
        }
        must(patina_close(channel));
    }
    CHECK(moved > 12 && refused > 12);
}

static patina_handle interrupted;

long serve_lounge_wait(uint32_t how)
{
    patina_handle (*const makers[])(void) = {patina_timer_create, patina_event_create};
    patina_handle object = how < 2    ? makers[how]()
                           : how == 2 ? patina_semaphore_create(0, 1)
                                      : patina_channel_create(sizeof(long), 1);

    switch (how) {
    case 0:
        CHECK(patina_timer_wait(object, FOREVER) == -EINTR);
        break;
    case 1:
        CHECK(patina_event_wait(object, FOREVER) == -EINTR);
        break;
    case 2:
        CHECK(patina_semaphore_take(object, FOREVER) == -EINTR);
        break;
    case 3:
        CHECK(receive_number(object, FOREVER) == -EINTR);
        break;
    default:
        CHECK(patina_sleep_until(FOREVER) == -EINTR);
    }
    must(patina_close(object));
    return must(patina_semaphore_give(interrupted));
}

static void waits_end_for_a_dead_client(void)
{
    interrupted = must(patina_semaphore_create(0, LOUNGE_WAITS));
    command(2, TASK_LINGER, 0, THEN_FAULT);
    for (int i = 0; i < LOUNGE_WAITS; i++)
        must(patina_semaphore_take(interrupted, FOREVER));
}

static void an_exit_ends_a_channel(void)
{
    command(2, TASK_SEND, 0, THEN_EXIT);
    expect_end(from_peer(2));
}

void run_death_checks(void)
{
    RUN(a_receiver_gets_all_that_was_sent);
    RUN(a_blocked_sender_loses_the_ring);
    RUN(a_busy_sender_never_faults);
    RUN(a_former_sender_cannot_reach_the_next_ring);
    RUN(a_sender_may_die_before_it_connects);
    RUN(scribbling_neither_faults_nor_hangs);
    RUN(waits_end_for_a_dead_client);
    RUN(an_exit_ends_a_channel);
}
