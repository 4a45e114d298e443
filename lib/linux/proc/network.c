/* /proc/net's tables of interfaces. Nothing counts packets, so the counters are 0. */
#include "contents.h"
#include "lib/linux/interfaces.h"

enum {
    SCOPE_HOST = 0x10,
    PERMANENT = 0x80,
    ROUTE_IS_UP = 1,
};

void write_net_devices(struct text *text, const struct subject *subject)
{
    const struct interfaces all = linux_interfaces();

    (void)subject;
    text_print(text,
               "Inter-|   Receive                                                |  Transmit\n"
               " face |bytes    packets errs drop fifo frame compressed multicast|bytes    "
               "packets errs drop fifo colls carrier compressed\n");
    for (int i = 0; i < all.count; i++)
        text_print(text,
                   "%6s:       0       0    0    0    0     0          0         0        0       0"
                   "    0    0    0     0       0          0\n",
                   all.each[i].name);
}

void write_net_ipv6_addresses(struct text *text, const struct subject *subject)
{
    const struct interfaces all = linux_interfaces();

    (void)subject;
    for (const struct interface *each = all.each; each < all.each + all.count; each++) {
        for (int i = 0; i < each->address_count; i++) {
            const struct ip ip = each->addresses[i].ip;

            if (!ip_is_v4(ip))
                text_print(text, "%016lx%016lx %02x %02x %02x %02x %8s\n",
                           __builtin_bswap64(ip.first), __builtin_bswap64(ip.second), each->index,
                           each->addresses[i].prefix_bits, ip_is_loopback(ip) ? SCOPE_HOST : 0,
                           PERMANENT, each->name);
        }
    }
}

void write_net_routes(struct text *text, const struct subject *subject)
{
    const struct interfaces all = linux_interfaces();

    (void)subject;
    text_print(text, "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow"
                     "\tIRTT\n");
    for (const struct interface *each = all.each; each < all.each + all.count; each++)
        if (!(each->flags & IFF_LOOPBACK))
            text_print(text, "%s\t00000000\t00000000\t%04X\t0\t0\t0\t00000000\t0\t0\t0\n",
                       each->name, ROUTE_IS_UP);
}
