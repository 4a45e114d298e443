/* A tenant's event loop: packets, lwIP's timers, and relief when memory runs out. */
#include <interfaces/nic.h>
#include <janus.h>
#include <janus/network.h>
#include <lwip/ip4_frag.h>
#include <lwip/priv/tcp_priv.h>
#include <lwip/sys.h>
#include <lwip/timeouts.h>
#include <lwip/udp.h>
#include <sys/param.h>
#include <unistd.h>

#include "blocks.h"
#include "link.h"
#include "network.h"
#include "tcp_clock.h"

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000,
    STALLED_PROBES = 4,          /* of a closed window, which take 4.5 s */
    STALLED_RETRANSMISSIONS = 5, /* in a row, which take 9 s or more */
    /* The same while our own queue overflows, and may have lost the answers: 38 s or more. */
    STALLED_RETRANSMISSIONS_AMID_LOSS = 7,
    LOSS_MEMORY_MILLISECONDS = 10000,
    /* Empty pages wait so long for more packets, so that a busy tenant need not map them again. */
    IDLE_MILLISECONDS = 1000,
};

/* Ten seconds in all: a restart waits at most one. */
enum {
    RESTART_POLLS = 1000,
    RESTART_POLL_MICROSECONDS = 10000,
};

/* Read once per round. */
static uint64_t now_milliseconds;
static unsigned reassembly_ticks_left;
static uint64_t release_at = UINT64_MAX;

u32_t sys_now(void)
{
    return (u32_t)now_milliseconds;
}

static void age_fragments(void *unused)
{
    ip_reass_tmr();
    if (--reassembly_ticks_left > 0)
        sys_timeout(IP_TMR_INTERVAL, age_fragments, unused);
}

/* lwIP would run this timer for ever, and wake every idle tenant once a second. */
static void start_ageing_fragments(void)
{
    sys_untimeout(age_fragments, NULL);
    reassembly_ticks_left = IP_REASS_MAXAGE + 1;
    sys_timeout(IP_TMR_INTERVAL, age_fragments, NULL);
}

static bool has_lost_input_lately(void)
{
    static uint64_t known_losses, lately_until;
    uint64_t losses = 0, outbound = 0;

    if (nic_dropped(&losses, &outbound) >= 0 && losses != known_losses) {
        known_losses = losses;
        lately_until = now_milliseconds + LOSS_MEMORY_MILLISECONDS;
    }
    return now_milliseconds < lately_until;
}

static bool is_stalled(const struct tcp_pcb *connection, unsigned retransmissions)
{
    return connection->persist_backoff > STALLED_PROBES || connection->nrtx >= retransmissions;
}

void lwip_port_reset_stalled(unsigned harmless_bytes)
{
    struct tcp_pcb *connection = tcp_active_pcbs;
    unsigned retransmissions =
        has_lost_input_lately() ? STALLED_RETRANSMISSIONS_AMID_LOSS : STALLED_RETRANSMISSIONS;

    while (connection) {
        if (is_stalled(connection, retransmissions) &&
            tcp_sndbuf(connection) + harmless_bytes < TCP_SND_BUF) {
            tcp_abort(connection);
            connection = tcp_active_pcbs; /* its error callback may have changed the list */
        } else {
            connection = connection->next;
        }
    }
}

/* lwip_init without its periodic timers. With these options, no other module needs starting. */
long lwip_port_start(uint32_t batch_bytes)
{
    now_milliseconds = janus_now() / NANOSECONDS_PER_MILLISECOND;
    netif_init();
    udp_init();
    tcp_init();
    lwip_tcp_clock_advance(now_milliseconds);
    return lwip_link_start(batch_bytes);
}

long janus_network_start(void)
{
    return lwip_port_start(USUAL_BATCH_BYTES);
}

/* Returns when to call it again. */
static uint64_t release_pages_if_idle(void)
{
    if (lwip_port_has_freed) {
        lwip_port_has_freed = false;
        release_at = now_milliseconds + IDLE_MILLISECONDS;
    } else if (now_milliseconds >= release_at) {
        lwip_port_release_pages();
        release_at = UINT64_MAX;
    }
    return release_at;
}

static uint64_t next_deadline(void)
{
    uint64_t for_pages = release_pages_if_idle();
    uint64_t for_tcp = lwip_tcp_clock_deadline();
    uint64_t deadline = MIN(for_pages, for_tcp);
    u32_t delay = sys_timeouts_sleeptime();

    if (delay != SYS_TIMEOUTS_SLEEPTIME_INFINITE && now_milliseconds + delay < deadline)
        deadline = now_milliseconds + delay;
    return deadline == UINT64_MAX ? JANUS_FOREVER : deadline * NANOSECONDS_PER_MILLISECOND;
}

/* A connection outlasts the manager's restart, and goes on with its peer's next packet. */
static long await_nic_manager(void)
{
    uint32_t address;
    long status = JANUS_SERVER_DIED;

    for (int i = 0; i < RESTART_POLLS && status == JANUS_SERVER_DIED; i++) {
        usleep(RESTART_POLL_MICROSECONDS);
        status = nic_address(&address);
    }
    return status;
}

long lwip_port_round(void)
{
    long status = lwip_link_exchange(next_deadline());

    if (status < 0)
        return status == JANUS_SERVER_DIED ? await_nic_manager() : status;

    now_milliseconds = janus_now() / NANOSECONDS_PER_MILLISECOND;
    lwip_tcp_clock_advance(now_milliseconds);
    if (lwip_link_deliver((size_t)status))
        start_ageing_fragments();
    sys_check_timeouts();
    if (lwip_port_out_of_memory) {
        lwip_port_reset_stalled(0);
        lwip_port_out_of_memory = false;
    }
    return 0;
}

long janus_network_round(void)
{
    long status = lwip_port_round();

    if (status < 0)
        return status;
    status = lwip_link_flush();
    if (status == JANUS_SERVER_DIED)
        status = await_nic_manager();
    return status < 0 ? status : 0;
}
