/* How the receive thread learns of frames. */
#include "backend.h"

#include <ethdev_driver.h>
#include <interfaces/sched_wait.h>

#include "../fail.h"
#include "../link.h"
#include "../net/state/tenants.h"

/* Without an interrupt, it looks again after a pause that doubles while nothing comes. */
#define SHORTEST_PAUSE (MILLISECOND / 20)
#define LONGEST_PAUSE (20 * MILLISECOND)
/* With one that is in doubt, it looks this often for frames that were missed. */
#define PATIENCE (500 * MILLISECOND)

static bool is_armed;

/*
 * A message may never arrive, but one that has is trusted. Where a pin leads is only firmware's
 * word, and another device may share it, so a pin stays in doubt.
 */
static bool is_trusted;
static bool has_fired;
static bool has_missed_frames;

/*
 * A short burst does not show that the ring is empty: drivers round bursts off, and leave out the
 * frames that they drop. But each can name a word of the ring that does, or look at it.
 */
static __attribute__((noinline)) bool ask_driver_for_more(void)
{
    const struct rte_eth_dev *port = &rte_eth_devices[PORT];
    void *queue = port->data->rx_queues[QUEUE];
    struct rte_power_monitor_cond condition;

    if (!port->dev_ops->get_monitor_addr)
        return port->rx_descriptor_status(queue, 0) == RTE_ETH_RX_DESC_DONE;
    port->dev_ops->get_monitor_addr(queue, &condition);

    uint64_t word = condition.size == sizeof(uint16_t) ? *(volatile uint16_t *)condition.addr
                                                       : *(volatile uint32_t *)condition.addr;
    return condition.fn(word, condition.opaque) != 0;
}

bool link_has_more(void)
{
    return ring_filled_index ? *ring_filled_index != *ring_taken_index : ask_driver_for_more();
}

static __attribute__((noinline)) void switch_interrupt(bool armed)
{
    if (interrupt_kind == INTERRUPT_NONE)
        return;
    if (nic_model->switch_interrupt) {
        nic_model->switch_interrupt(armed);
        return;
    }

    int status =
        armed ? rte_eth_dev_rx_intr_enable(PORT, QUEUE) : rte_eth_dev_rx_intr_disable(PORT, QUEUE);
    if (status < 0)
        FAIL("cannot switch the NIC's interrupt: %s", janus_strerror(status));
}

bool link_arm(bool armed)
{
    if (armed == is_armed)
        return false;
    is_armed = armed;
    switch_interrupt(armed);
    return true;
}

static bool expects_interrupt(void)
{
    return (has_fired || interrupt_kind >= INTERRUPT_MSI) && !has_missed_frames;
}

static __attribute__((cold, noinline)) uint64_t end_of_pause(void)
{
    static uint64_t pause = SHORTEST_PAUSE;
    static uint64_t frames_before;

    if (expects_interrupt())
        return janus_now() + PATIENCE;
    pause = link_counters.received == frames_before ? RTE_MIN(2 * pause, LONGEST_PAUSE)
                                                    : SHORTEST_PAUSE;
    frames_before = link_counters.received;
    return janus_now() + pause;
}

static __attribute__((cold, noinline)) void judge_interrupt(long status)
{
    if (status == -ETIMEDOUT && expects_interrupt() && link_has_more()) {
        /* The frame may have come just now. */
        status = sched_wait_interrupt(interrupt_line, janus_now() + MILLISECOND, 0);
        has_missed_frames = status == -ETIMEDOUT;
        if (has_missed_frames)
            report("has had a frame but no interrupt, so the manager polls");
    }
    has_fired |= status > 0;
    is_trusted = has_fired && interrupt_kind >= INTERRUPT_MSI;
}

void link_wait(uint32_t first_to_wake)
{
    uint64_t deadline = is_trusted ? JANUS_FOREVER : end_of_pause();
    long status = sched_wait_interrupt(interrupt_line, deadline, first_to_wake);

    if (status < 0 && status != -ETIMEDOUT && status != -EINTR)
        FAIL("cannot wait for the NIC's interrupt: %s", janus_strerror(status));
    if (!is_trusted)
        judge_interrupt(status);
    if (nic_model->needs_rearming) {
        switch_interrupt(false);
        switch_interrupt(true);
    }
}
