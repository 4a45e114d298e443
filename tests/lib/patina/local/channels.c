#include "suites.h"

static patina_handle channel;

static void channel_shapes(void)
{
    CHECK(patina_channel_create(8, 0) == -EINVAL);
    CHECK(patina_channel_create(2 << 20, 1) == -EINVAL);
    CHECK(patina_channel_create(SIZE_MAX, 1) == -EINVAL);
    CHECK(patina_channel_create(8, SIZE_MAX / 16 + 2) == -EINVAL);
    channel = must(patina_channel_create(0, 1));
    CHECK(patina_channel_send(channel, NULL, 0, NO_WAIT) == 0);
    CHECK(patina_channel_receive(channel, NULL, 0, NO_WAIT) == 0 && patina_close(channel) == 0);
}

static void messages_keep_their_length(void)
{
    const char text[] = "abcdefghijklm";
    char buffer[sizeof(text)];

    channel = must(patina_channel_create(13, 3));
    CHECK(patina_channel_send(channel, text, 14, FOREVER) == -EMSGSIZE);
    CHECK(patina_channel_receive(channel, buffer, 12, FOREVER) == -EMSGSIZE);
    for (long length = 0; length <= 13; length++) {
        memset(buffer, 0, sizeof(buffer));
        must(patina_channel_send(channel, text, length, NO_WAIT));
        CHECK(patina_channel_receive(channel, buffer, 13, NO_WAIT) == length);
        CHECK(memcmp(buffer, text, length) == 0 && buffer[length] == 0);
    }
    must(patina_close(channel));
}

static void channels_are_bounded(void)
{
    channel = must(patina_channel_create(sizeof(long), 3));
    for (long i = 0; i < 3; i++)
        must(send_number(channel, i, NO_WAIT));
    CHECK(send_number(channel, 3, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(send_number(channel, 3, end));
    for (long i = 0; i < 3; i++)
        CHECK(receive_number(channel, NO_WAIT) == i);
    CHECK(receive_number(channel, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(receive_number(channel, end));
    must(patina_close(channel));
}

static void *send_one(void *number)
{
    return (void *)send_number(channel, (long)number, FOREVER);
}

static void *receive_one(void *unused)
{
    (void)unused;
    return (void *)receive_number(channel, FOREVER);
}

static void the_most_urgent_sends_and_receives_first(void)
{
    const long ranks[] = {1, 2, 0};
    pthread_t threads[3];

    channel = must(patina_channel_create(sizeof(long), 1));
    for (int i = 0; i < 3; i++)
        threads[i] = start_at(HIGH - ranks[i], receive_one, 0);
    for (long i = 0; i < 4; i++)
        must(send_number(channel, i, NO_WAIT));
    for (int i = 0; i < 3; i++) {
        CHECK(result_of(threads[i]) == ranks[i]);
        threads[i] = start_at(HIGH - ranks[i], send_one, 4 + ranks[i]);
    }
    for (long i = 3; i < 7; i++)
        CHECK(receive_number(channel, NO_WAIT) == i);
    for (int i = 0; i < 3; i++)
        CHECK(result_of(threads[i]) == 0);
    must(patina_close(channel));
}

void run_channel_checks(void)
{
    RUN(channel_shapes);
    RUN(messages_keep_their_length);
    RUN(channels_are_bounded);
    RUN(the_most_urgent_sends_and_receives_first);
}
