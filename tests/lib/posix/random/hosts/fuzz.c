/*
 * The system under test is lib/posix on the host, and all goes wrong: memory runs out, signals end
 * every wait, and calls come with wild arguments. It must not crash, hang or leak.
 */
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "fuzz.h"
#include "lib/posix/core/process.h"
#include "lib/posix/files/store/root.h"
#include "lib/posix/inet/memory.h"
#include "tests/lib/libc/check.h"
#include "tests/lib/posix/host/host.h"
#undef CALL
#include "tests/lib/posix/random/calls/choices.h"

enum {
    HIGHEST_CALL = 450,
    MOST_DESCRIPTORS = 5000,
    SEEDS_BETWEEN_COUNTS = 16,
    LASTING_TABLES = 4, /* of descriptors, Unix names, ports and connections */
    MOST_HOURS = 5000,
};

#define HOUR (3600 * 1000000000ULL)
#define DIRECTLY(name, ...) host_call(SYS_##name, HOST_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))

void __sanitizer_print_memory_profile(size_t percent, size_t places);
extern char __executable_start[], end[], *__libc_stack_end;

const bool system_is_fuzzed = true;

static _Thread_local uint64_t state = 1;
static bool is_stepping, is_wild;
static long present_call, wild_calls, lasting_blocks;

uint64_t noise(uint64_t bound)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 24) % bound;
}

static long wild_number(long usual)
{
    const long numbers[] = {
        0,
        -1,
        noise(DESCRIPTORS),
        noise(300),
        usual + 1,
        usual - 1,
        usual * 2L % 99999,
        usual ^ (long)(1UL << noise(64)),
        INT32_MAX,
        INT32_MIN,
        UINT32_MAX,
        INT64_MAX - noise(2 * PAGE),
        INT64_MIN,
        65535,
        PAGE,
        (long)room,
    };

    return numbers[noise(COUNT_OF(numbers))];
}

void damage(uint8_t *bytes, size_t count)
{
    size_t width = 1 << noise(4);
    int32_t usual = 0;

    if (count < width)
        return;
    uint8_t *place = bytes + noise(count / width) * width;

    memcpy(&usual, place, width < sizeof usual ? width : sizeof usual);
    memcpy(place, &(long){wild_number(usual)}, width);
}

static bool lies_in(uintptr_t start, size_t bytes, const void *first, const void *last)
{
    return start >= (uintptr_t)first && start <= (uintptr_t)last &&
           bytes <= (uintptr_t)last - start;
}

/* UBSan would object to the address of a misaligned structure's field, which is only copied. */
static bool is_callers(const void *start, size_t bytes)
{
    if ((uintptr_t)start % ((bytes | 8) & -(bytes | 8)))
        return false;
    return lies_in((uintptr_t)start, bytes, __executable_start, end) ||
           lies_in((uintptr_t)start, bytes, __builtin_frame_address(0), __libc_stack_end);
}

/* A wild call may read past the caller's variables. The layer's side of a copy is still checked. */
__attribute__((no_sanitize_address)) static void peek(uint8_t *to, const volatile uint8_t *from,
                                                      size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = from[i];
}

static bool takes_address(long number)
{
    return number == SYS_bind || number == SYS_connect || number == SYS_sendto ||
           number == SYS_sendmsg;
}

/* What a wild call writes is thrown away. */
static long copy(void *to, const void *from, size_t bytes, bool is_inward)
{
    static uint8_t nowhere[BUFFER_BYTES];

    if (!is_wild) {
        memcpy(to, from, bytes);
    } else if (!is_callers(is_inward ? from : to, bytes) || bytes > sizeof nowhere ||
               noise(400) == 0) {
        return -EFAULT;
    } else if (is_inward) {
        peek(memset(to, 0, bytes), from, bytes);
        if (noise(bytes == 1 ? 30 : 3) == 0)
            damage(to, bytes);
    } else {
        memcpy(nowhere, from, bytes);
    }
    if (is_inward && seed % 3 != 0 && takes_address(present_call))
        readdress(to, bytes, present_call != SYS_bind);
    return 0;
}

static void call_wildly(long number, const long usual[6])
{
    long arguments[6];

    memcpy(arguments, usual, sizeof arguments);
    for (uint64_t count = noise(3); count > 0; count--) {
        uint64_t place = noise(2) ? noise(3) : noise(6);

        arguments[place] = wild_number(arguments[place] % (1L << 48));
    }
    is_wild = true;
    host_call(noise(8) ? number : (long)noise(HIGHEST_CALL), arguments);
    is_wild = false;
    wild_calls++;
}

long system_call(long number, const long arguments[6])
{
    present_call = number;
    if (!is_stepping || step < 0)
        return host_call(number, arguments);
    host_allocations_left = seed % 2 && noise(8) == 0 ? (long)noise(4) : -1;
    if (seed % 4 != 0 && noise(4) == 0)
        call_wildly(number, arguments);
    if (noise(100) == 0)
        host_skip_time(1ULL << (20 + noise(18)));
    return host_call(number, arguments);
}

long system_broken_pipes(void)
{
    return host_broken_pipes;
}

/* Connections outlast their descriptors, until their timers end them. */
static void check_for_leaks(void)
{
    host_interrupts = false;
    for (int hours = 0; host_blocks > lasting_blocks && hours < MOST_HOURS; hours++) {
        host_skip_time(HOUR);
        DIRECTLY(ppoll, NULL, 0, (&(struct timespec){0, 100000}));
    }
    if (host_blocks <= lasting_blocks && host_pages == 0)
        return;
    printf("%ld blocks are left before seed %ld\n", host_blocks, seed);
    (void)fflush(stdout);
    __sanitizer_print_memory_profile(100, host_blocks);
    _Exit(1);
}

static void clear_up(bool counts)
{
    DIRECTLY(close_range, 0, ~0U);
    /* Closing a Unix socket frees those that only hold one another. */
    DIRECTLY(close, DIRECTLY(socket, AF_UNIX, SOCK_STREAM));
    posix_forget_files();
    if (counts)
        check_for_leaks();
}

static void finish(void)
{
    clear_up(true);
    printf("wild calls %ld, packets %ld\n", wild_calls, wire_packets);
}

void system_begin(void)
{
    if (!host_copy) {
        CHECK(atexit(finish) == 0 && posix_inet_keep_reserve());
        lasting_blocks = host_blocks + LASTING_TABLES;
    }
    clear_up(seed % SEEDS_BETWEEN_COUNTS == 0);
    for (int each = 0; each < FIRST_DESCRIPTOR; each++)
        CHECK(DIRECTLY(eventfd, 0) == each);
    state = seed;
    host_copy = copy;
    host_interrupts = is_stepping = true;
    host_page_limit = 2 + (long)noise(100);
    posix_current()->descriptor_limit = noise(4) ? MOST_DESCRIPTORS : 6 + noise(DESCRIPTORS);
    wire_fault_rate = 2 + noise(12);
}

void system_end(void)
{
    is_stepping = false;
    host_allocations_left = -1;
    posix_current()->descriptor_limit = MOST_DESCRIPTORS;
    wire_fault_rate = 0;
}
