#include "platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEFTOVER = 0xa5
};

uint64_t timers_deadline = NEVER;
long live_frames;

struct frame *make_frame(uint8_t *bytes, size_t length)
{
    struct frame *frame = malloc(sizeof *frame);

    *frame = (struct frame){.ethernet = (struct ethernet *)bytes,
                            .payload_bytes = length - sizeof(struct ethernet)};
    live_frames++;
    return frame;
}

struct frame *link_allocate(void)
{
    size_t length = sizeof(struct ethernet) + ETHERNET_MTU;

    return make_frame(memset(malloc(length), LEFTOVER, length), length);
}

void link_free(struct frame *frame)
{
    free(frame->ethernet);
    free(frame);
    live_frames--;
}

void print_hex(const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        putchar("0123456789abcdef"[((const uint8_t *)bytes)[i] >> 4]);
        putchar("0123456789abcdef"[((const uint8_t *)bytes)[i] & 15]);
    }
    putchar('\n');
}

bool link_transmit(struct frame *frame)
{
    printf("out ");
    print_hex(frame->ethernet, sizeof(struct ethernet) + frame->payload_bytes);
    link_free(frame);
    return true;
}

uint32_t link_backlog(void)
{
    return 0;
}

void wake_thread(uint32_t thread)
{
    printf("wake %u\n", thread);
}

void timers_request(uint64_t deadline)
{
    if (deadline < timers_deadline)
        timers_deadline = deadline;
}

uint32_t random_number(void)
{
    static uint64_t state;

    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

void report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    printf("say ");
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}
