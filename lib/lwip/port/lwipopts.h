/* lwIP for one thread, over a link that carries bare IPv4 packets. */
#pragma once

#define NO_SYS 1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
#define LWIP_STATS 0
#define LWIP_SINGLE_NETIF 1

/* The NIC manager does these. */
#define LWIP_ARP 0
#define LWIP_ETHERNET 0
#define LWIP_ICMP 0
#define PBUF_LINK_HLEN 0
#define CHECKSUM_GEN_IP 0
#define CHECKSUM_CHECK_IP 0

/* No fixed pools: an idle tenant holds next to nothing. */
#define MEM_ALIGNMENT 8
#define MEMP_MEM_MALLOC 1
#define PBUF_POOL_SIZE 0
#if __has_include(<lwip/acd.h>) /* lwIP 2.2, whose version is defined only after this file */
#define MEM_CUSTOM_ALLOCATOR 1
#define MEM_CUSTOM_MALLOC lwip_port_allocate
#define MEM_CUSTOM_FREE lwip_port_free
#define MEM_CUSTOM_CALLOC(count, size) NULL /* none of the files that we build asks */
#else
#define MEM_LIBC_MALLOC 1
#define mem_clib_malloc lwip_port_allocate
#define mem_clib_free lwip_port_free
#endif

/* Room for two datagrams of the largest size. */
#define IP_REASS_MAX_PBUFS 96

#define TCP_MSS 1460
#define TCP_WND (22 * TCP_MSS)
#define TCP_SND_BUF (22 * TCP_MSS)
#define TCP_SND_QUEUELEN 128
#define TCP_OOSEQ_PBUFS_LIMIT(connection) (lwip_port_may_keep_input() ? 32 : 0)
#define TCP_LISTEN_BACKLOG 1
#define TCP_MSL 30000UL

/* tcp_clock.c runs TCP's timers. */
#define TCP_FAST_INTERVAL 100
#define TCP_SLOW_INTERVAL 100

#define LWIP_CHKSUM lwip_port_checksum
#define LWIP_HOOK_TCP_ISN(local_ip, local_port, remote_ip, remote_port) lwip_port_random()
#define LWIP_HOOK_TCP_INPACKET_PCB(connection, header, option_bytes, first_bytes, rest, data)      \
    (lwip_port_takes_segment(connection, header, (data)->tot_len) ? ERR_VAL : ERR_OK)
#define LWIP_HOOK_TCP_OUT_ADD_TCPOPTS(packet, header, connection, options_end)                     \
    (lwip_port_edit_options(connection, header), options_end)
