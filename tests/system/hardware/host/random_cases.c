/* getrandom, on CPUs whose rdrand fails openly or in silence. */
#include <cpuid.h>
#include <string.h>

#include "tests/lib/libc/check.h"

static unsigned long long last_word;
static unsigned good_words, failures;

/* After its good words it repeats the last. */
static int draw(unsigned long long *word)
{
    if (failures && failures--)
        return 0;
    if (good_words && good_words--)
        last_word += 0x0101010101010101;
    *word = last_word;
    return 1;
}

#undef __cpuid
// NOLINTBEGIN(*reserved-identifier,cert-dcl*,bugprone-suspicious-include)
#define __cpuid(leaf, a, b, c, d) ((a) = (b) = (d) = 0, (c) = bit_RDRND | (a) | (b) | (d))
#define __builtin_ia32_rdrand64_step draw
#include "lib/libc/random.c"
// NOLINTEND(*reserved-identifier,cert-dcl*,bugprone-suspicious-include)

static char bytes[64];

static void a_sound_cpu_fills_the_buffer_despite_brief_failures(void)
{
    good_words = 100, failures = 10;
    CHECK(janus_linux_getrandom(bytes, 21) == 21);
    CHECK(strlen(bytes) == 21 && bytes[0] != bytes[8] && bytes[8] != bytes[16]);
}

static void a_constant_is_an_error_for_any_length(void)
{
    const unsigned long long constants[] = {0, ~0ULL, 0x1234};

    good_words = 0;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        last_word = constants[i];
        for (size_t length = 1; length <= sizeof bytes; length++)
            CHECK(janus_linux_getrandom(bytes, length) == -EIO);
    }
}

static void so_is_one_that_starts_within_a_call(void)
{
    good_words = 5;
    CHECK(janus_linux_getrandom(bytes, sizeof bytes) == -EIO);
}

int main(void)
{
    RUN(a_sound_cpu_fills_the_buffer_despite_brief_failures);
    RUN(a_constant_is_an_error_for_any_length);
    RUN(so_is_one_that_starts_within_a_call);
    return 0;
}
