/* The socket options of TCP's level. */
#include <limits.h>
#include <netinet/tcp.h>
#include <string.h>

#undef TCP_MSS /* glibc's */
#include "connection.h"

enum {
    UNCONNECTED_SEGMENT = 536,
    CONGESTION_NAME_BYTES = 16,
};

static const char congestion_control[CONGESTION_NAME_BYTES] = "reno";

struct rule {
    uint8_t name, offset;
    int least, most; /* 1 for a flag */
};

#define RULE(name, field, least, most)                                                             \
    {                                                                                              \
        name, offsetof(struct tcp_options, field), least, most                                     \
    }

static const struct rule rules[] = {
    RULE(TCP_NODELAY, has_no_delay, 0, 1),
    RULE(TCP_CORK, is_corked, 0, 1),
    RULE(TCP_QUICKACK, acks_quickly, 0, 1),
    RULE(TCP_MAXSEG, max_segment, 0, INT16_MAX),
    RULE(TCP_KEEPIDLE, keep_idle, 1, INT16_MAX),
    RULE(TCP_KEEPINTVL, keep_interval, 1, INT16_MAX),
    RULE(TCP_KEEPCNT, keep_count, 1, INT8_MAX),
    RULE(TCP_SYNCNT, syn_count, 1, INT8_MAX),
    RULE(TCP_DEFER_ACCEPT, accept_delay, INT_MIN, INT_MAX),
    RULE(TCP_USER_TIMEOUT, user_timeout, 0, INT_MAX),
};

const struct tcp_options posix_tcp_default_options = {
    .acks_quickly = true, .keep_idle = 7200, .keep_interval = 75, .keep_count = 9, .syn_count = 6};

static const struct rule *rule_of(int name)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].name == name)
            return &rules[i];
    return NULL;
}

static int *field(struct tcp_socket *self, const struct rule *rule)
{
    return (int *)((char *)&self->options + rule->offset);
}

static void give_information(const struct tcp_socket *self, struct option *option)
{
    static const uint8_t states[] = {
        [SYN_SENT] = TCP_SYN_SENT,    [SYN_RCVD] = TCP_SYN_RECV,    [ESTABLISHED] = TCP_ESTABLISHED,
        [FIN_WAIT_1] = TCP_FIN_WAIT1, [FIN_WAIT_2] = TCP_FIN_WAIT2, [CLOSE_WAIT] = TCP_CLOSE_WAIT,
        [CLOSING] = TCP_CLOSING,      [LAST_ACK] = TCP_LAST_ACK,
    };
    const struct tcp_pcb *pcb = self->pcb;
    struct tcp_info information = {.tcpi_state = self->listener ? TCP_LISTEN : TCP_CLOSE};
    const uint32_t tick_microseconds = (1 << TCP_TICK_SHIFT) / 1000;

    if (self->listener) {
        information.tcpi_unacked = self->listener->ready_count;
        information.tcpi_sacked = self->listener->backlog;
    } else if (pcb) {
        information.tcpi_state = states[pcb->state];
        information.tcpi_backoff = self->backoff;
        information.tcpi_rto = posix_tcp_timeout(self) / 1000;
        information.tcpi_snd_mss = information.tcpi_rcv_mss = pcb->mss;
        information.tcpi_unacked = howmany(pcb->snd_nxt - pcb->lastack, pcb->mss);
        information.tcpi_rtt = pcb->sa * tick_microseconds / 8;
        information.tcpi_rttvar = pcb->sv * tick_microseconds / 4;
        information.tcpi_snd_ssthresh = pcb->ssthresh / pcb->mss;
        information.tcpi_snd_cwnd = pcb->cwnd / pcb->mss;
        information.tcpi_rcv_space = pcb->rcv_wnd;
    }
    /* The fields after it are not filled in, and the length says so. */
    option->length = offsetof(struct tcp_info, tcpi_total_retrans) + sizeof(uint32_t);
    memcpy(option->bytes, &information, option->length);
}

long posix_tcp_get_option(struct socket *socket, struct option *option)
{
    struct tcp_socket *self = tcp_socket_of(socket);
    const struct rule *rule = rule_of(option->name);

    if (option->level != IPPROTO_TCP)
        return posix_inet_get_option(socket, option);
    if (option->name == TCP_INFO) {
        give_information(self, option);
    } else if (option->name == TCP_CONGESTION) {
        memcpy(option->bytes, congestion_control, option->length = sizeof congestion_control);
    } else if (rule) {
        option->number = *field(self, rule);
        option->length = sizeof(int);
        if (option->name == TCP_MAXSEG && (self->pcb || !option->number))
            option->number = self->pcb ? self->pcb->mss : UNCONNECTED_SEGMENT;
    } else {
        return -ENOPROTOOPT;
    }
    return 0;
}

static void apply(struct tcp_socket *self, int name, int value)
{
    struct tcp_pcb *pcb = self->pcb;

    posix_tcp_take(self);
    tcp_clear_flags(pcb, TF_NODELAY);
    tcp_set_flags(pcb, self->options.has_no_delay ? TF_NODELAY : 0);
    if (name == TCP_QUICKACK && value && pcb->flags & TF_ACK_DELAY)
        tcp_send_empty_ack(pcb);
    if ((name == TCP_NODELAY && value) || (name == TCP_CORK && !value))
        posix_tcp_push(self);
    if (self->inet.socket.options.keeps_alive)
        posix_tcp_watch(self);
    posix_tcp_put(self);
    posix_inet_flush();
}

long posix_tcp_set_option(struct socket *socket, const struct option *option)
{
    struct tcp_socket *self = tcp_socket_of(socket);
    const struct rule *rule = rule_of(option->name);

    if (option->level != IPPROTO_TCP)
        return posix_inet_set_option(socket, option);
    if (option->name == TCP_CONGESTION) {
        if (option->length == 0)
            return -EINVAL;
        return strcmp(congestion_control, (const char *)option->bytes) == 0 ? 0 : -ENOENT;
    }
    if (option->length < sizeof(int))
        return -EINVAL;
    if (!rule)
        return -ENOPROTOOPT;

    int value = rule->most == 1 ? option->number != 0 : option->number;
    if (value < rule->least || value > rule->most ||
        (option->name == TCP_MAXSEG && value && value < TCP_LEAST_SEGMENT))
        return -EINVAL;
    *field(self, rule) = MAX(value, 0);
    if (self->pcb)
        apply(self, option->name, value);
    return 0;
}
