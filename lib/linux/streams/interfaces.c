/* The list of interfaces, and the ioctls that ask about them. */
#include "lib/linux/interfaces.h"

#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/extensions.h"
#include "lib/posix/inet/ip/host.h"
#include "lib/posix/sockets/socket.h"

enum {
    LOOPBACK_MTU = 65536,
    RUNNING = IFF_UP | IFF_RUNNING | IFF_LOWER_UP,
};

/* No neighbour is the instance's to know: the NIC manager does all routing. */
static void add_address(struct interface *interface, struct ip ip)
{
    if (!ip_is_any(ip))
        interface->addresses[interface->address_count++] =
            (struct interface_address){ip, ip_is_v4(ip) ? 32 : 128};
}

static struct interface describe_link(void)
{
    struct interface link = {.name = "eth0",
                             .index = 2,
                             .mtu = LINK_MTU,
                             .flags = RUNNING | IFF_NOARP,
                             .hardware_type = ARPHRD_ETHER,
                             .hardware_address = {2, 0}};
    struct ip v4 = {0}, v6 = {0};

    /* Programs make identifiers of it, so it differs between tenants. 02 says that it is made up.
     */
    memcpy(link.hardware_address + 2, &posix_host.link.own, sizeof posix_host.link.own);
    posix_link_address(4, &v4);
    posix_link_address(6, &v6);
    add_address(&link, v4);
    add_address(&link, ip_from_v4(posix_host.link.own));
    add_address(&link, v6);
    return link;
}

struct interfaces linux_interfaces(void)
{
    struct interfaces all = {
        .count = 1,
        .each = {{.name = "lo",
                  .index = 1,
                  .mtu = LOOPBACK_MTU,
                  .flags = RUNNING | IFF_LOOPBACK,
                  .hardware_type = ARPHRD_LOOPBACK,
                  .address_count = 2,
                  .addresses = {{ip_loopback(true), 8}, {ip_loopback(false), 128}}}}};

    if (posix_host_start(true) == 0 && posix_host.has_link)
        all.each[all.count++] = describe_link();
    return all;
}

const struct interface *linux_find_interface(const struct interfaces *all, const char *name,
                                             int index)
{
    for (const struct interface *each = all->each; each < all->each + all->count; each++)
        if (name ? strncmp(each->name, name, IFNAMSIZ) == 0 : each->index == index)
            return each;
    return NULL;
}

static void put_v4(struct ifreq *request, uint32_t number)
{
    memcpy(&request->ifr_addr, &(struct sockaddr_in){AF_INET, .sin_addr = {number}},
           sizeof(struct sockaddr_in));
}

static long list_addresses(const struct interfaces *all, struct ifconf *callers)
{
    struct ifconf list;
    int used = 0;

    if (posix_copy_in(&list, callers, sizeof list) < 0)
        return -EFAULT;
    for (const struct interface *each = all->each; each < all->each + all->count; each++) {
        for (int i = 0; i < each->address_count; i++) {
            struct ifreq entry;

            if (!ip_is_v4(each->addresses[i].ip) ||
                (list.ifc_buf && used + (int)sizeof entry > list.ifc_len))
                continue;
            memset(&entry, 0, sizeof entry);
            memcpy(entry.ifr_name, each->name, IFNAMSIZ);
            put_v4(&entry, ip_to_v4(each->addresses[i].ip));
            if (list.ifc_buf && posix_copy_out(list.ifc_buf + used, &entry, sizeof entry) < 0)
                return -EFAULT;
            used += sizeof entry;
        }
    }
    return posix_copy_out(&callers->ifc_len, &used, sizeof used);
}

static long tell_address(const struct interface *interface, unsigned code, struct ifreq *request)
{
    const struct interface_address *first = interface->addresses;

    if (!interface->address_count || !ip_is_v4(first->ip))
        return -EADDRNOTAVAIL;
    put_v4(request, code == SIOCGIFNETMASK   ? __builtin_bswap32(~0U << (32 - first->prefix_bits))
                    : code == SIOCGIFBRDADDR ? 0
                                             : ip_to_v4(first->ip));
    return 0;
}

static long tell(const struct interface *interface, unsigned code, struct ifreq *request)
{
    switch (code) {
    case SIOCGIFNAME:
        memcpy(request->ifr_name, interface->name, IFNAMSIZ);
        return 0;
    case SIOCGIFINDEX:
        request->ifr_ifindex = interface->index;
        return 0;
    case SIOCGIFFLAGS:
        request->ifr_flags = (short)interface->flags;
        return 0;
    case SIOCGIFMTU:
        request->ifr_mtu = interface->mtu;
        return 0;
    case SIOCGIFMETRIC:
        request->ifr_metric = 0;
        return 0;
    case SIOCGIFTXQLEN:
        request->ifr_qlen = TRANSMIT_QUEUE_LENGTH;
        return 0;
    case SIOCGIFMAP:
        memset(&request->ifr_map, 0, sizeof request->ifr_map);
        return 0;
    case SIOCGIFHWADDR:
        request->ifr_hwaddr = (struct sockaddr){.sa_family = interface->hardware_type};
        memcpy(request->ifr_hwaddr.sa_data, interface->hardware_address, HARDWARE_ADDRESS_BYTES);
        return 0;
    default:
        return tell_address(interface, code, request);
    }
}

static long ask_interface(unsigned code, void *callers)
{
    const struct interfaces all = linux_interfaces();
    struct ifreq request;

    if (code == SIOCGIFCONF)
        return list_addresses(&all, callers);
    if (posix_copy_in(&request, callers, sizeof request) < 0)
        return -EFAULT;
    const struct interface *interface = linux_find_interface(
        &all, code == SIOCGIFNAME ? NULL : request.ifr_name, request.ifr_ifindex);
    const long status = interface ? tell(interface, code, &request) : -ENODEV;

    return status < 0 ? status : posix_copy_out(callers, &request, sizeof request);
}

long posix_control_any_socket(struct socket *socket, unsigned request, void *callers)
{
    int owner;

    switch (request) {
    case FIOSETOWN:
    case SIOCSPGRP:
        if (posix_copy_in(&owner, callers, sizeof owner) < 0)
            return -EFAULT;
        return posix_control_owner(&socket->description, F_SETOWN, owner);
    case FIOGETOWN:
    case SIOCGPGRP:
        owner = (int)posix_control_owner(&socket->description, F_GETOWN, 0);
        return posix_copy_out(callers, &owner, sizeof owner);
    case SIOCGIFADDR:
    case SIOCGIFBRDADDR:
    case SIOCGIFDSTADDR:
    case SIOCGIFNETMASK:
        return socket->domain == AF_INET ? ask_interface(request, callers) : -ENOTTY;
    case SIOCGIFCONF:
    case SIOCGIFFLAGS:
    case SIOCGIFHWADDR:
    case SIOCGIFINDEX:
    case SIOCGIFMAP:
    case SIOCGIFMETRIC:
    case SIOCGIFMTU:
    case SIOCGIFNAME:
    case SIOCGIFTXQLEN:
        return ask_interface(request, callers);
    case SIOCADDRT:
    case SIOCDELRT:
    case SIOCSIFADDR:
    case SIOCSIFBRDADDR:
    case SIOCSIFFLAGS:
    case SIOCSIFHWADDR:
    case SIOCSIFMTU:
    case SIOCSIFNAME:
    case SIOCSIFNETMASK:
    case SIOCSIFTXQLEN:
        return -EPERM;
    default:
        return -ENOTTY;
    }
}
