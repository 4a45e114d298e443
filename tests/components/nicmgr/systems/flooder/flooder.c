/* Sends fragments of `bytes` bytes for ever, from so many `threads`. Only for a test's own wire. */
#include <arpa/inet.h>
#include <interfaces/nic.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_BYTES = 1 << 20
};

static struct janus_region region;
static uint32_t used;

static void *flood(void *unused)
{
    while (nic_send(region.id, 0, used) >= 0)
        continue;
    return unused;
}

int main(void)
{
    const uint32_t bytes = strtol(getenv("bytes"), NULL, 10);
    struct {
        uint32_t bytes;
        struct iphdr ip;
        struct udphdr udp;
    } head = {
        .bytes = bytes,
        .ip = {.version = 4, .ihl = 5, .tot_len = htons(bytes), .frag_off = htons(IP_MF)},
        .udp = {.uh_sport = htons(1), .uh_dport = htons(9), .uh_ulen = UINT16_MAX},
    };
    pthread_t thread;

    head.ip.protocol = IPPROTO_UDP;
    head.ip.daddr = inet_addr("10.0.2.9");
    if (nic_address(&head.ip.saddr) < 0 || nic_share(BATCH_BYTES, &region) < 0)
        return 1;
    /* The test says when to start, once the manager knows the peer. */
    while (nic_receive(region.id, 0, BATCH_BYTES, JANUS_FOREVER) == 0)
        continue;
    for (; used + NIC_RECORD_HEADER + bytes <= BATCH_BYTES; used += NIC_RECORD_HEADER + bytes)
        memcpy((char *)region.base + used, &head, sizeof head);
    for (long i = strtol(getenv("threads"), NULL, 10); i > 1; i--)
        pthread_create(&thread, NULL, flood, NULL);
    flood(NULL);
}
