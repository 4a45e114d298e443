/*
 * A tenant without a network stack. It sends each packet back with its addresses and ports
 * swapped, which keeps the checksums right. A UDP payload can be a command instead:
 *   "!send" BATCH    passes the batch to nic_send as it is, and prints the result
 *   "!burst" COUNT   is echoed that many times, in one batch, each with another TOS or TTL
 *   "!restart"       has the manager destroyed and built again
 *   "!dropped"       prints the drop counters
 *   "!spin"          keeps the CPU until its queue has overflowed
 *   "!entries" TIME  sleeps so many seconds, and prints its core's interrupts and system calls
 *                    meanwhile, and its interrupts since boot
 * With the param `late`, it does not receive until its queue has overflowed.
 */
#include <arpa/inet.h>
#include <interfaces/control.h>
#include <interfaces/nic.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"

enum {
    HALF = 128 * 1024
}; /* of the region: the first for receiving, the second for sending */

static struct janus_region region;
static uint32_t outgoing_bytes;

static uint32_t record_bytes(uint32_t packet_bytes)
{
    return (NIC_RECORD_HEADER + packet_bytes + NIC_RECORD_ALIGN - 1) & -NIC_RECORD_ALIGN;
}

static long flush(void)
{
    long accepted = nic_send(region.id, HALF, outgoing_bytes);

    outgoing_bytes = 0;
    return accepted;
}

static struct iphdr *echo(const struct iphdr *request, uint32_t bytes)
{
    if (outgoing_bytes + record_bytes(bytes) > HALF)
        flush();

    char *record = (char *)region.base + HALF + outgoing_bytes;
    struct iphdr *reply = memcpy(record + NIC_RECORD_HEADER, request, bytes);
    memcpy(record, &bytes, sizeof bytes);
    outgoing_bytes += record_bytes(bytes);
    reply->saddr = request->daddr;
    reply->daddr = request->saddr;
    if ((ntohs(request->frag_off) & IP_OFFMASK) == 0) {
        ((struct udphdr *)(reply + 1))->uh_sport = ((const struct udphdr *)(request + 1))->uh_dport;
        ((struct udphdr *)(reply + 1))->uh_dport = ((const struct udphdr *)(request + 1))->uh_sport;
    }
    return reply;
}

/* What follows the command in the packet, or NULL if it is not that command. */
static const char *match(const struct iphdr *ip, uint32_t bytes, const char *command)
{
    const char *payload = (const char *)(ip + 1) + sizeof(struct udphdr);
    const char *rest = payload + strlen(command);

    if (ip->protocol != IPPROTO_UDP || ntohs(ip->frag_off) & IP_OFFMASK ||
        rest > (const char *)ip + bytes)
        return NULL;
    return memcmp(payload, command, strlen(command)) == 0 ? rest : NULL;
}

static long counter(int which)
{
    return kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, which);
}

static void print_entries(unsigned seconds)
{
    long interrupts = counter(COUNTER_INTERRUPTS);
    long calls = counter(COUNTER_SYSTEM_CALLS);

    sleep(seconds);
    calls = counter(COUNTER_SYSTEM_CALLS) - calls;

    long total = counter(COUNTER_INTERRUPTS);
    printf("entries %ld %ld %ld\n", total - interrupts, calls, total);
}

static void restart_manager(void)
{
    uint32_t manager = janus_find("nicmgr");
    uint8_t status = 0;

    control_destroy(manager);
    control_await_gone(manager, JANUS_FOREVER, &status);
    control_create(manager);
    printf("restarted %ld\n", control_await_ready(manager, JANUS_FOREVER));
}

static bool has_overflowed(void)
{
    uint64_t inbound = 0;
    uint64_t outbound = 0;

    return nic_dropped(&inbound, &outbound) != 0 || inbound != 0;
}

static void handle(const struct iphdr *ip, uint32_t bytes)
{
    const char *batch = match(ip, bytes, "!send");
    const char *count = match(ip, bytes, "!burst");
    const char *seconds = match(ip, bytes, "!entries");

    if (batch) {
        flush();
        outgoing_bytes = (const char *)ip + bytes - batch;
        memcpy((char *)region.base + HALF, batch, outgoing_bytes);
        printf("accepted %ld\n", flush());
    } else if (count) {
        for (long i = strtol(count, NULL, 10); i > 0; i--) {
            struct iphdr *reply = echo(ip, bytes);

            reply->tos = i;
            reply->ttl += i >> 8;
        }
        printf("accepted %ld\n", flush());
    } else if (seconds) {
        print_entries(strtol(seconds, NULL, 10));
    } else if (match(ip, bytes, "!restart")) {
        restart_manager();
    } else if (match(ip, bytes, "!spin")) {
        printf("spinning now\n");
        while (!has_overflowed())
            continue;
    } else if (match(ip, bytes, "!dropped")) {
        uint64_t inbound = 0;
        uint64_t outbound = 0;

        nic_dropped(&inbound, &outbound);
        printf("dropped %lu in, %lu out\n", inbound, outbound);
    } else {
        echo(ip, bytes);
    }
}

int main(void)
{
    if (nic_share((size_t)2 * HALF, &region) < 0)
        return 1;
    printf("ready with region %u\n", region.id);
    while (getenv("late") && !has_overflowed())
        usleep(50000);
    for (uint32_t known_address = 0;;) {
        uint32_t address = 0;
        long received = nic_exchange(region.id, HALF, outgoing_bytes, JANUS_FOREVER, &address);

        outgoing_bytes = 0;
        if (received == JANUS_SERVER_DIED) {
            usleep(10000);
            continue;
        }
        if (received < 0)
            return 1;
        if (address != known_address)
            printf("address %s\n", inet_ntoa((struct in_addr){address}));
        known_address = address;
        for (long offset = 0; offset < received;) {
            const char *record = (const char *)region.base + offset;
            uint32_t bytes = *(const uint32_t *)record;

            handle((const struct iphdr *)(record + NIC_RECORD_HEADER), bytes);
            offset += record_bytes(bytes);
        }
    }
}
