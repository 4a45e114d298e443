/* The loopback interface, as netlink, the ioctls and /proc/net show it. */
/* Also built with: musl */
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdint.h>

#include "sockets.h"

enum {
    ERROR = 2,
    GET_LINK = 18,
    GET_ADDRESS = 22,
    GET_ROUTE = 26,
    REQUEST = 1,
    ACKNOWLEDGE = 4,
    DUMP = 0x300,
};

struct header {
    uint32_t length;
    uint16_t type, flags;
    uint32_t sequence, port;
};

struct netlink_address {
    uint16_t family, padding;
    uint32_t port, groups;
};

static const char *text_of(const struct sockaddr *address)
{
    static char text[64];

    if (!address || getnameinfo(address, sizeof(struct sockaddr_in6), text, sizeof text, NULL, 0,
                                NI_NUMERICHOST))
        return "none";
    return text;
}

/* A host may have idle tunnels in every namespace. */
static void list_addresses(void)
{
    struct ifaddrs *all = NULL;
    char name[IF_NAMESIZE] = "";

    SHOW(getifaddrs(&all));
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!(each->ifa_flags & IFF_UP))
            continue;
        printf("%s, flags %#x, family %d, %s", each->ifa_name, each->ifa_flags,
               each->ifa_addr->sa_family, text_of(each->ifa_addr));
        printf(", mask %s\n", text_of(each->ifa_netmask));
    }
    SHOW(if_nametoindex("lo"));
    SHOW(if_nametoindex("nothing"));
    puts(if_indextoname(1, name));
    puts(if_nameindex()[0].if_name);
}

static void ask_by_ioctl(void)
{
    const int any = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = {.ifr_name = "lo"}, entries[4];
    struct ifconf list = {0};

    SHOW(ioctl(any, SIOCGIFCONF, &list) + list.ifc_len);
    list = (struct ifconf){sizeof entries, {(char *)entries}};
    SHOW(ioctl(any, SIOCGIFCONF, &list) + list.ifc_len);
    printf("%s %s\n", entries[0].ifr_name, text_of(&entries[0].ifr_addr));
    SHOW(ioctl(any, SIOCGIFFLAGS, &request) ?: request.ifr_flags);
    SHOW(ioctl(any, SIOCGIFMTU, &request) ?: request.ifr_mtu);
    SHOW(ioctl(any, SIOCGIFTXQLEN, &request) ?: request.ifr_qlen);
    SHOW(ioctl(any, SIOCGIFHWADDR, &request) ?: request.ifr_hwaddr.sa_family);
    puts(ioctl(any, SIOCGIFADDR, &request) ? "failed" : text_of(&request.ifr_addr));
    puts(ioctl(any, SIOCGIFNETMASK, &request) ? "failed" : text_of(&request.ifr_addr));
    puts(ioctl(any, SIOCGIFBRDADDR, &request) ? "failed" : text_of(&request.ifr_addr));
    SHOW(ioctl(any, SIOCGIFMTU, &(struct ifreq){.ifr_name = "nothing"}));
    SHOW(ioctl(any, SIOCGIFMTU, NULL));
}

static void ask(int link, int type, int flags, const void *body, size_t bytes)
{
    struct {
        struct header header;
        char body[8192];
    } message = {.header = {sizeof(struct header) + bytes, type, REQUEST | flags, 77, 0}};

    memcpy(message.body, body, bytes);
    send(link, &message, message.header.length, 0);
    for (long count; (count = recv(link, &message, sizeof message, MSG_DONTWAIT)) > 0;) {
        for (const char *at = (char *)&message; at < (char *)&message + count;) {
            const struct header *each = (const struct header *)at;

            printf("%d: type %d, flags %#x, sequence %u, own port %d, error %d\n", type, each->type,
                   each->flags, each->sequence, each->port == (uint32_t)getpid(),
                   each->type == ERROR ? *(const int *)(each + 1) : 0);
            at += (each->length + 3) & ~3;
        }
    }
}

static void ask_by_netlink(void)
{
    const int link = socket(AF_NETLINK, SOCK_RAW, 0), other = socket(AF_NETLINK, SOCK_DGRAM, 0);
    struct netlink_address address = {AF_NETLINK, 0, getpid(), 0};

    ask(link, GET_ADDRESS, DUMP, (char[]){AF_INET}, 1);
    ask(link, GET_LINK, ACKNOWLEDGE, (int[]){0, 1, 0, 0}, 16);
    ask(link, GET_LINK, 0, (int[]){0, 999, 0, 0}, 16);
    ask(link, GET_ROUTE, 0, (int[]){AF_INET | 32 << 8, 0, 0, 8 | 1 << 16, 0x0100007f}, 20);
    ask(link, 998, 0, (int[]){0}, 4);
    SHOW(bind(other, (struct sockaddr *)&address, sizeof address));
    address.port = 0;
    SHOW(bind(other, (struct sockaddr *)&address, sizeof address));
    getsockname(other, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    SHOW(address.port != 0 && address.port != (uint32_t)getpid());
    SHOW(send(link, "short", 5, 0));
    SHOW(events_of(link));
    SHOW(listen(link, 1));
    SHOW(socket(AF_NETLINK, SOCK_STREAM, 0));
}

/* The first fields of the lines that have that text. */
static void show_rows(const char *path, const char *text, int start, int length)
{
    FILE *table = fopen(path, "r");
    char line[300];

    while (fgets(line, sizeof line, table))
        if (strstr(line, text))
            printf("%s: %.*s\n", path, length, line + start);
    fclose(table);
}

static void read_tables(void)
{
    const int tcp = socket(AF_INET, SOCK_STREAM, 0), udp = socket(AF_INET6, SOCK_DGRAM, 0);
    const int local = socket(AF_UNIX, SOCK_STREAM, 0);
    const struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(0x1234)};

    SHOW(bind_to(tcp, 0x1234) | listen(tcp, 1) | (dup(tcp) < 0));
    SHOW(bind(udp, (const struct sockaddr *)&any, sizeof any));
    SHOW(bind(local, &(struct sockaddr){AF_UNIX, "\0name"}, 7) | listen(local, 1));
    show_rows("/proc/net/tcp", ":1234 ", 6, 30);
    show_rows("/proc/net/udp6", ":1234 ", 0, 0);
    show_rows("/proc/net/unix", " @name\n", 36, 16);
    show_rows("/proc/net/if_inet6", "lo", 0, 53);
    show_rows("/proc/net/dev", "lo:", 0, 7);
}

int main(void)
{
    list_addresses();
    ask_by_ioctl();
    ask_by_netlink();
    read_tables();
    return 0;
}
