/* lwIP's TCP alone. The layer has its own tables, timers and IP: see ../tcp/engine.c. */
#pragma once

#define NO_SYS 1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
#define LWIP_STATS 0
#define LWIP_TIMERS 0
#define LWIP_SINGLE_NETIF 1
#define LWIP_UDP 0
#define LWIP_ARP 0
#define LWIP_ETHERNET 0
#define LWIP_ICMP 0
#define IP_REASSEMBLY 0
#define IP_FRAG 0

#define LWIP_IPV6 1
#define LWIP_IPV6_SCOPES 0
#define LWIP_IPV6_MLD 0
#define LWIP_IPV6_REASS 0
#define LWIP_IPV6_FRAG 0
#define LWIP_ND6_QUEUEING 0
#define LWIP_ND6_TCP_REACHABILITY_HINTS 0

#define PBUF_LINK_HLEN 0
#define CHECKSUM_GEN_TCP 0
#define CHECKSUM_CHECK_TCP 0

#define MEM_ALIGNMENT 8
#define MEMP_MEM_MALLOC 1
#define MEM_LIBC_MALLOC 1 /* only for the sizes' type: engine.c stands in for mem.c and memp.c */
#define PBUF_POOL_SIZE 0
#define PBUF_POOL_FREE_OOSEQ 0
#define LWIP_SUPPORT_CUSTOM_PBUF 1

/* Loopback's. The link's is less, by its MTU. */
#define TCP_MSS 16384
#define TCP_OVERSIZE 1024
#define LWIP_WND_SCALE 1
#define TCP_RCV_SCALE 7
#define TCP_WND posix_lwip_window
#define TCP_SND_BUF (1 << 30) /* each socket keeps to its own limit */
#define TCP_SND_QUEUELEN 60000
#define TCP_OOSEQ_PBUFS_LIMIT(pcb) (TCP_WND / 1024 + 16)
#define LWIP_TCP_SACK_OUT 1
#define LWIP_TCP_MAX_SACK_NUM 3

#define LWIP_HOOK_TCP_ISN(local_ip, local_port, remote_ip, remote_port) posix_tcp_first_sequence()
