/* A ring in a block of exactly its size, against a model, and then against a scribbler. */
#include <stdbool.h>

#include "lib/patina/ring.h"
#include "tests/lib/libc/check.h"

struct janus_self janus_self;

static void scribble(struct ring *ring, size_t bytes)
{
    uint32_t *words = (uint32_t *)ring->memory;

    words[random() % (bytes / sizeof(*words))] = random() % 2 ? random() % 64 : random() << 1;
    ring->memory->sides[random() % 2].count = ring->count[random() % 2] + random() % 9 - 4;
    ring->memory->is_open = random() % 16;
}

static long run(size_t message_size, size_t capacity, bool is_hostile)
{
    size_t bytes = ring_bytes(message_size, capacity);
    void *memory = NULL;
    unsigned char *buffer = malloc(message_size);
    /* Close to where the counts wrap around. */
    uint32_t first = UINT32_MAX - 50, sent = 0, received = 0;

    CHECK(bytes && posix_memalign(&memory, _Alignof(struct ring_memory), bytes) == 0);
    struct ring ring = ring_in(memset(memory, 0, bytes), message_size, capacity);
    ring.count[RECEIVER] = ring.count[SENDER] = first;
    ring.memory->is_open = true;
    ring.memory->sides[RECEIVER].count = ring.memory->sides[SENDER].count = first;
    for (int step = 0; step < 2000; step++) {
        enum side side = random() % 2;
        long status = ring_status(&ring, side);
        bool must_wait = sent - received == (side == SENDER ? capacity : 0);

        CHECK(ring_is_ready(&ring, side) == (status == 0));
        if (is_hostile)
            scribble(&ring, bytes);
        else
            CHECK(status == (must_wait ? -EAGAIN : 0));
        if (status == 0 && side == SENDER) {
            ring_put(&ring, memset(buffer, (int)sent, message_size), sent % (message_size + 1));
            sent++;
        } else if (status == 0) {
            long length = ring_take(&ring, buffer, ring_next_length(&ring));

            CHECK(length <= (long)message_size && (length >= 0 || length == -EPROTO));
            CHECK(is_hostile || length == (long)(received % (message_size + 1)));
            CHECK(is_hostile || length == 0 || buffer[length - 1] == (unsigned char)received);
            received++;
        }
    }
    free(buffer);
    free(memory);
    return received;
}

int main(void)
{
    long received[2] = {0};

    for (unsigned seed = 0; seed < 400; seed++) {
        srandom(seed);
        size_t message_size = 1 + random() % 40;
        received[seed % 2] += run(message_size, 1 + random() % 9, seed % 2);
    }
    printf("%ld %ld\n", received[0], received[1]);
    return 0;
}
