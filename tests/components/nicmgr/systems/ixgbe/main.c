/* Runs DPDK's ixgbe driver, and the manager's layer under it, against the mock. */
#include <assert.h>
#include <janus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "components/nicmgr/fail.h"
#include "components/nicmgr/link.h"
#include "mock.h"

enum {
    BUFFERS = 1000,
    FRAMES = 3000,
};

size_t __sanitizer_get_current_allocated_bytes(void);
int rte_eal_alarm_set(uint64_t us, void (*call)(void *), void *argument);
int rte_eal_alarm_cancel(void (*call)(void *), void *argument);

int rte_security_dynfield_offset; /* only code that is not optimised names it */

static char rung[8];

void fail_for_memory(void)
{
    abort();
}

const char *janus_strerror(long status)
{
    return strerror((int)-status);
}

void report(const char *format, ...)
{
    puts(format);
    abort();
}

/* The mock's ring never fills. */
void timers_request(uint64_t deadline)
{
    assert(deadline == NEVER);
}

static struct link_state watch_after(struct link_state link)
{
    sleep_until(link.watch_at);
    return link_watch(janus_now());
}

static void ring(void *name)
{
    strncat(rung, name, 1);
}

static void try_alarms(struct link_state link)
{
    static char names[] = "abc";

    rte_eal_alarm_set(1500000, ring, &names[2]);
    rte_eal_alarm_set(1200000, ring, &names[0]);
    rte_eal_alarm_set(1300000, ring, &names[1]);
    assert(rte_eal_alarm_cancel(ring, &names[1]) == 1);
    for (int i = 0; i < 3; i++) {
        link = watch_after(link);
        printf("alarms: %s\n", rung);
    }
}

static bool echo(struct frame *request)
{
    struct frame *reply = link_allocate();

    memcpy(reply->ethernet, request->ethernet, sizeof(struct ethernet) + request->payload_bytes);
    reply->payload_bytes = request->payload_bytes;
    link_free(request);
    return link_transmit(reply);
}

static uint32_t make_frame(uint8_t *frame, uint32_t number)
{
    uint32_t bytes = ETHERNET_MIN_FRAME + number * 97 % 1455;

    memset(frame, (int)number, bytes);
    return bytes;
}

static uint32_t echo_bursts(void)
{
    uint8_t frame[2048];
    uint8_t sent[2048];
    uint32_t echoed = 0;

    for (uint32_t burst = 1; echoed < FRAMES; burst = burst % 70 + 1) {
        assert(!link_has_more());
        for (uint32_t i = 0; i < burst; i++)
            mock_receive(frame, make_frame(frame, echoed + i));
        link_wait(0);
        while (link_has_more())
            link_receive(echo);
        link_flush();
        for (uint32_t i = 0; i < burst; i++) {
            uint32_t bytes = make_frame(frame, echoed++);

            assert(mock_take_sent(sent) == bytes && memcmp(sent, frame, bytes) == 0);
        }
    }
    return echoed;
}

static void try_disarming(void)
{
    uint8_t frame[2048];

    for (int is_armed = 0; is_armed < 2; is_armed++) {
        link_arm(is_armed);
        mock_receive(frame, make_frame(frame, 0));
        printf("interrupt while %s: %d\n", is_armed ? "armed" : "disarmed", has_interrupted);
    }
}

static struct link_state await_link(uint64_t partners_delay)
{
    struct link_state link = {0};
    uint32_t losses = 0;

    partner_appears_at = janus_now() + partners_delay;
    while (!link.is_up && janus_now() < partner_appears_at + 60 * SECOND)
        link = watch_after(link);
    printf("link after: %ld ms\n", (long)(janus_now() - partner_appears_at) / 1000000);
    cause_reads = 0;
    for (int i = 0; i < 30; i++) {
        link = watch_after(link);
        losses += !link.is_up;
    }
    printf("losses: %u\nlooks at other causes: %u\n", losses, cause_reads);
    return link;
}

/* Its argument is how many milliseconds late the link's partner is. */
int main(int argc, char **argv)
{
    struct mac mac;

    assert(argc == 2);
    mock_reset();
    printf("driver: %s\n", link_start(BUFFERS, &mac));
    printf("MAC address: %02x..%02x\n", mac.bytes[0], mac.bytes[5]);
    printf("memory: %zu of %zu\n", dma_bytes + __sanitizer_get_current_allocated_bytes(),
           link_memory(BUFFERS));
    try_alarms(await_link(strtoul(argv[1], NULL, 10) * MILLISECOND));
    printf("threads: %d\n", threads_started);
    register_reads = 0;
    printf("echoed: %u\n", echo_bursts());
    try_disarming();
    printf("reads of registers: %u\n", register_reads);
    /* The leak check cannot see the pointers in DMA memory. */
    _Exit(fflush(stdout));
}
