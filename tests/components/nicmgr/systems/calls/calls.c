/* Calls the NIC manager rightly and wrongly, and prints what each call gave. */
#include <arpa/inet.h>
#include <interfaces/nic.h>
#include <stdio.h>

#include <janus/self.h>

enum {
    REGION_BYTES = 4096
};

static void show(const char *what, long status)
{
    printf("%s: %ld\n", what, status);
}

static void show_grants(void)
{
    struct in_addr address = {0};
    uint16_t port = 0;

    show("address", nic_address(&address.s_addr));
    printf("at %s with ports", inet_ntoa(address));
    for (uint32_t index = 0; nic_port(index, &port) == 0; index++)
        printf(" %u", port);
    puts(".");
}

/* How many region ids but our own the manager takes. Our peer has one of them. */
static long count_foreign_regions(uint32_t own)
{
    long taken = 0;

    for (uint32_t id = 0; id < janus_self.ids.regions; id++) {
        uint32_t address = 0;

        if (id != own)
            taken += (nic_receive(id, 0, REGION_BYTES, 0) >= 0) + (nic_send(id, 0, 4) >= 0) +
                     (nic_exchange(id, REGION_BYTES, 0, 0, &address) >= 0);
    }
    return taken;
}

int main(void)
{
    struct janus_region region;
    uint64_t inbound = 0;
    uint64_t outbound = 0;

    if (nic_share(REGION_BYTES, &region) < 0)
        return 1;
    show_grants();
    show("poll", nic_receive(region.id, 0, REGION_BYTES, 0));

    uint64_t deadline = janus_now() + 20000000;
    long status = 0;
    long calls = 0;
    for (; status == 0 && janus_now() < deadline; calls++)
        status = nic_receive(region.id, 0, REGION_BYTES, deadline);
    show("wait", status);
    show("calls until the deadline", calls);

    show("small room", nic_receive(region.id, 0, NIC_MTU, 0));
    show("receive past the end", nic_receive(region.id, 1, REGION_BYTES, 0));
    show("send past the end", nic_send(region.id, UINT32_MAX, 2));
    uint32_t address = 0;
    show("exchange", nic_exchange(region.id, REGION_BYTES, 0, 0, &address));
    show("exchange's address", ntohl(address));
    show("exchange with small room", nic_exchange(region.id, NIC_MTU, 0, 0, &address));
    show("exchange past the end", nic_exchange(region.id, REGION_BYTES, 1, 0, &address));
    show("exchange that wraps", nic_exchange(region.id, REGION_BYTES, -REGION_BYTES, 0, &address));
    show("no such region", nic_send(janus_self.ids.regions, 0, 4));
    show("empty batch", nic_send(region.id, 0, 0));
    show("empty packets", nic_send(region.id, 0, REGION_BYTES));
    show("dropped", nic_dropped(&inbound, &outbound));
    show("dropped outbound", (long)outbound);
    show("own region", region.id);
    show("foreign regions", count_foreign_regions(region.id));
    return 0;
}
