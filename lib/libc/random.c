/* Random bytes from the CPU. Without rdrand there is no source worth the name. */
#include <cpuid.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "linux.h"

enum {
    /* rdrand may be briefly out of numbers; this many failures in a row mean that it is broken. */
    ATTEMPTS = 100,
};

/* Remembered, because cpuid is very slow in a virtual machine. */
static bool has_rdrand(void)
{
    static _Atomic enum {
        UNKNOWN,
        ABSENT,
        PRESENT,
    } rdrand;

    if (rdrand == UNKNOWN) {
        unsigned eax, ebx, ecx, edx;

        __cpuid(1, eax, ebx, ecx, edx);
        rdrand = ecx & bit_RDRND ? PRESENT : ABSENT;
    }
    return rdrand == PRESENT;
}

static __attribute__((target("rdrnd"))) bool random_word(unsigned long long *word)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (__builtin_ia32_rdrand64_step(word))
            return true;
    }
    return false;
}

long janus_linux_getrandom(void *buffer, size_t length)
{
    unsigned long long word;

    if (!has_rdrand())
        return -ENOSYS;
    /* Some CPUs report success with a constant, so each word must differ from the one before. */
    if (!random_word(&word))
        return -EIO;
    for (size_t done = 0; done < length; done += sizeof(word)) {
        unsigned long long previous = word;

        if (!random_word(&word) || word == previous)
            return -EIO;
        memcpy((char *)buffer + done, &word,
               length - done < sizeof(word) ? length - done : sizeof(word));
    }
    return (long)length;
}
