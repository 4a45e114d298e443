/* The machine's secret, on CPUs whose rdrand fails openly or in silence. */
#include <cpuid.h>
#include <stdint.h>
#include <string.h>

#include "tests/lib/libc/check.h"

static unsigned long long last_word, ticks, jitter;
static unsigned good_words, failures, features;

/* After its good words it repeats the last. */
static int next_word(unsigned long long *word)
{
    if (failures && failures--)
        return 0;
    if (good_words && good_words--)
        last_word += 0x0101010101010101;
    *word = last_word;
    return 1;
}

static uint64_t read_clock(void)
{
    jitter *= 0x9e3779b97f4a7c15;
    return ticks += 1000 + (jitter >> 61);
}

#undef __cpuid
// NOLINTBEGIN(*reserved-identifier,cert-dcl*,bugprone-suspicious-include)
#define __cpuid(leaf, a, b, c, d) ((a) = (b) = (d) = 0, (c) = features | (a) | (b) | (d))
#define __builtin_ia32_rdrand64_step next_word
#define __builtin_ia32_rdtsc read_clock
#include "constructor/platform/entropy.c"
// NOLINTEND(*reserved-identifier,cert-dcl*,bugprone-suspicious-include)

/* Of a machine that has just started. 0 if that does not trust its secret. */
static uint32_t first_seed(void)
{
    struct janus_self self = {0};

    secret = (struct chacha_key){0};
    ticks = seeds_given = 0;
    if (entropy_gather())
        entropy_seed(&self);
    return self.random_key[0];
}

/* The fourth and the first vector of the RFC's appendix A.1. */
static void the_cipher_is_the_rfcs(void)
{
    struct chacha_block block = chacha_block(&(struct chacha_key){{{0xff00}}}, 2);

    CHECK(memcmp((const char *)&block, "\x72\xd5\x4d\xfb\xf1\x2e\xc4\x4b", 8) == 0);
    block = chacha_block(&(struct chacha_key){0}, 0);
    CHECK(memcmp((const char *)&block,
                 "\x76\xb8\xe0\xad\xa0\xf1\x3d\x90\x40\x5d\x6a\xe5\x53\x86\xbd\x28"
                 "\xbd\xd2\x19\xb8\xa0\x8d\xed\x1a\xa8\x36\xef\xcc\x8b\x77\x0d\xc7"
                 "\xda\x41\x59\x7c\x51\x57\x48\x8d\x77\x24\xe0\x3f\xb8\xd8\x4a\x37"
                 "\x6a\x43\xb8\xf4\x15\x18\xa1\x1c\xc3\x87\xb6\x69\xb2\xee\x65\x86",
                 sizeof block) == 0);
}

static void a_sound_cpu_will_do_despite_brief_failures(void)
{
    features = bit_RDRND, good_words = 100, failures = 10;
    const uint32_t seed = first_seed();

    CHECK(seed && seed != first_seed());
}

static void a_constant_is_not_trusted_wherever_it_starts(void)
{
    const unsigned long long constants[] = {0, ~0ULL, 0x1234};

    features = bit_RDRND;
    for (unsigned i = 0; i < sizeof constants / sizeof *constants; i++) {
        last_word = constants[i], good_words = 5 * i;
        CHECK(!first_seed());
    }
}

static void without_rdrand_timing_counts_only_if_it_varies(void)
{
    features = 0;
    CHECK(!first_seed());
    jitter = 1;
    const uint32_t seed = first_seed();

    CHECK(seed && seed != first_seed());
}

int main(void)
{
    RUN(the_cipher_is_the_rfcs);
    RUN(a_sound_cpu_will_do_despite_brief_failures);
    RUN(a_constant_is_not_trusted_wherever_it_starts);
    RUN(without_rdrand_timing_counts_only_if_it_varies);
    return 0;
}
