/* lwIP's calls that the spec may forbid. They ask the NIC manager, which would drop the packets. */
#include <errno.h>
#include <interfaces/nic.h>
#include <lwip/tcp.h>
#include <lwip/udp.h>

extern __typeof__(tcp_bind) unchecked_tcp_bind;
extern __typeof__(tcp_connect) unchecked_tcp_connect;
extern __typeof__(udp_bind) unchecked_udp_bind;
extern __typeof__(udp_sendto) unchecked_udp_sendto;

/* While the manager restarts nothing can be asked, and a lost packet is no error. */
static bool is_out_of_reach(u16_t port)
{
    return port != 0 && nic_is_reachable(port) == 0;
}

static err_t ask_to_send(uint8_t protocol, u16_t port, const ip_addr_t *peer, u16_t peer_port)
{
    switch (peer ? nic_may_send(protocol, port, peer->addr, peer_port) : -EINVAL) {
    case -EACCES:
    case -ENETUNREACH:
        return ERR_RTE;
    case -EADDRNOTAVAIL:
        return ERR_BUF;
    case -EINVAL:
        return ERR_ARG;
    default:
        return ERR_OK;
    }
}

err_t tcp_bind(struct tcp_pcb *pcb, const ip_addr_t *ipaddr, u16_t port)
{
    return is_out_of_reach(port) ? ERR_VAL : unchecked_tcp_bind(pcb, ipaddr, port);
}

err_t udp_bind(struct udp_pcb *pcb, const ip_addr_t *ipaddr, u16_t port)
{
    return is_out_of_reach(port) ? ERR_VAL : unchecked_udp_bind(pcb, ipaddr, port);
}

err_t tcp_connect(struct tcp_pcb *pcb, const ip_addr_t *ipaddr, u16_t port,
                  tcp_connected_fn connected)
{
    err_t error = pcb->local_port ? ERR_OK : unchecked_tcp_bind(pcb, &pcb->local_ip, 0);

    if (error == ERR_OK)
        error = ask_to_send(IP_PROTO_TCP, pcb->local_port, ipaddr, port);
    return error == ERR_OK ? unchecked_tcp_connect(pcb, ipaddr, port, connected) : error;
}

err_t udp_sendto(struct udp_pcb *pcb, struct pbuf *p, const ip_addr_t *dst_ip, u16_t dst_port)
{
    err_t error = pcb->local_port ? ERR_OK : unchecked_udp_bind(pcb, &pcb->local_ip, 0);

    if (error == ERR_OK)
        error = ask_to_send(IP_PROTO_UDP, pcb->local_port, dst_ip, dst_port);
    return error == ERR_OK ? unchecked_udp_sendto(pcb, p, dst_ip, dst_port) : error;
}

err_t udp_send(struct udp_pcb *pcb, struct pbuf *p)
{
    return udp_sendto(pcb, p, &pcb->remote_ip, pcb->remote_port);
}
