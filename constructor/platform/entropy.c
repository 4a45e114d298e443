#include "constructor/platform/entropy.h"

#include <cpuid.h>
#include <string.h>

#include "lib/random/chacha.h"

enum {
    /* The CPU may be briefly out of numbers; this many failures in a row mean that it is broken. */
    ATTEMPTS = 100,
    WORDS_WANTED = 16, /* four times the key */
    /* Each that could not be foreseen counts as a sixteenth of a bit. */
    TIMINGS_WANTED = 256 * 16,
    MOST_TIMINGS = 16 * TIMINGS_WANTED,
    /* A clock that is too coarse for the work gives one of two neighbouring values. */
    TIMINGS_REMEMBERED = 2,
};

static struct chacha_key secret;
static uint64_t seeds_given;

static void absorb(uint64_t word)
{
    secret.rows[0] ^= (chacha_row){(uint32_t)word, (uint32_t)(word >> 32), 0, 0};
    secret = chacha_block(&secret, 0).first;
}

static __attribute__((target("rdrnd"))) bool draw(unsigned long long *word)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (__builtin_ia32_rdrand64_step(word))
            return true;
    }
    return false;
}

/* Some CPUs report success with a constant, so each word must differ from the one before. */
static bool absorb_from_cpu(void)
{
    unsigned eax, ebx, ecx, edx;
    unsigned long long previous = 0, word = 0;

    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_RDRND))
        return false;
    for (int count = 0; count < WORDS_WANTED; count++, previous = word) {
        if (!draw(&word) || word == previous)
            return false;
        absorb(word);
    }
    return true;
}

/* How long the same work takes varies with the state of caches, buses and a host. */
static bool absorb_timings(void)
{
    uint64_t last = __builtin_ia32_rdtsc(), earlier[TIMINGS_REMEMBERED] = {0};
    int unforeseen = 0;

    for (int count = 0; count < MOST_TIMINGS && unforeseen < TIMINGS_WANTED; count++) {
        absorb(last);
        const uint64_t now = __builtin_ia32_rdtsc(), taken = now - last;

        /* Without a branch, which would itself vary the time. */
        unforeseen += (taken != earlier[0]) & (taken != earlier[1]);
        earlier[count % TIMINGS_REMEMBERED] = taken;
        last = now;
    }
    return unforeseen == TIMINGS_WANTED;
}

bool entropy_gather(void)
{
    absorb(__builtin_ia32_rdtsc());
    return absorb_from_cpu() || absorb_timings();
}

void entropy_seed(struct janus_self *self)
{
    const struct chacha_block block = chacha_block(&secret, ++seeds_given);

    memcpy(self->random_key, &block.first, sizeof self->random_key);
    memcpy(self->random_bytes, &block.second, sizeof self->random_bytes);
}
