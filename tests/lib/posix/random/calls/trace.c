#include "trace.h"

#include <stdio.h>
#include <string.h>

enum {
    SHOWN_BYTES = 28,
};

static uint64_t digest;
static bool prints;

static uint64_t mixed(uint64_t sum, uint64_t value)
{
    sum = (sum ^ value) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 29;
}

static uint64_t sum_of(const uint8_t *bytes, size_t count)
{
    uint64_t sum = count;

    for (size_t at = 0; at < count; at += sizeof sum) {
        uint64_t word = 0;

        memcpy(&word, bytes + at, count - at < sizeof word ? count - at : sizeof word);
        sum = mixed(sum, word);
    }
    return sum;
}

void start_trace(bool is_printed)
{
    digest = 0;
    prints = is_printed;
}

void begin_line(long step)
{
    if (prints)
        printf("\nstep %ld:", step);
}

uint64_t trace_digest(void)
{
    return digest;
}

static void print_call(const char *name, const struct argument arguments[6], long result)
{
    int count = 6;

    while (count > 1 && arguments[count - 1].value == 0)
        count--;
    printf(" %s(", name);
    for (int i = 0; i < count; i++) {
        long value = arguments[i].value;

        if (arguments[i].type == NUMBER)
            printf(value < 64 ? "%ld" : "%#lx", value);
        else if (arguments[i].type == TEXT && value)
            printf("\"%.*s\"", 2 * SHOWN_BYTES, (const char *)value);
        else
            printf(value ? "*" : "NULL");
        printf(i + 1 < count ? ", " : ")");
    }
    printf(result < 0 ? " = errno %ld;" : " = %ld;", result < 0 ? -result : result);
}

long make_call(const char *name, long number, const struct argument arguments[6])
{
    long values[6], broken_before = system_broken_pipes();

    for (int i = 0; i < 6; i++)
        values[i] = arguments[i].value;
    long result = system_call(number, values);

    if (!name)
        return result;
    result = one_of_two_errors(number, values, result);
    digest = mixed(mixed(digest, number), result);
    if (prints)
        print_call(name, arguments, result);
    if (system_broken_pipes() != broken_before)
        note("SIGPIPE", system_broken_pipes() - broken_before);
    return result;
}

void note(const char *what, long value)
{
    digest = mixed(digest + 1, value);
    if (prints)
        printf(value < 64 ? " %s=%ld" : " %s=%#lx", what, value);
}

void note_bytes(const char *what, const void *bytes, long count)
{
    if (count <= 0)
        return;
    uint64_t sum = sum_of(bytes, count);

    digest = mixed(digest, sum);
    if (!prints)
        return;
    printf(" %s=", what);
    for (long i = 0; i < count && i < SHOWN_BYTES; i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];

        printf(byte > ' ' && byte <= '~' ? "%c" : "\\%o", byte);
    }
    if (count > SHOWN_BYTES)
        printf("...%lx", sum & UINT32_MAX);
}
