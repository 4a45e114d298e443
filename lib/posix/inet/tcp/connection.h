/* A TCP socket, and what the files of this folder do to one. */
#pragma once

#include <errno.h>
#include <lwip/priv/tcp_priv.h>
#include <sys/param.h>

#include "lib/posix/core/timers.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/inet/attendance.h"
#include "lib/posix/inet/inet.h"

#define TCP_MILLISECOND 1000000ULL
#define TCP_SECOND (1000 * TCP_MILLISECOND)

enum {
    TCP_TICK_SHIFT = 22, /* lwIP measures round trips in ticks, here of 4 ms */
    TCP_LEAST_SEGMENT = 88,
};

/* A segment that has arrived, or travels over loopback. */
struct packet {
    struct pbuf_custom buffer;
    uint8_t bytes[];
};

/* Times are in seconds, but for `user_timeout`. */
struct tcp_options {
    int has_no_delay, is_corked, acks_quickly, max_segment;
    int keep_idle, keep_interval, keep_count, syn_count, user_timeout;
    int accept_delay; /* for a connection without data */
};

struct listener {
    struct list opening, ready; /* the oldest first */
    uint32_t opening_count, ready_count, backlog;
};

/* How far `connect` has told the caller that it has come. */
enum tcp_phase {
    TCP_UNCONNECTED,
    TCP_CONNECTING,
    TCP_CONNECTED,
};

struct tcp_socket {
    struct inet_socket inet;
    struct tcp_pcb *pcb; /* NULL before and after a connection */
    struct tcp_options options;
    struct listener *listener; /* its own, while it listens */
    struct tcp_socket *parent; /* until it is accepted */
    struct list_node in_queue; /* of its parent, or after its close of those that drain awaits */

    struct pbuf *first, *last; /* what has yet to be read */
    uint32_t unread_bytes;
    uint32_t window_limit; /* since memory last ran short, or 0 */

    struct posix_timer timer;
    struct list_node restless;
    uint64_t heard_at, progress_at, waits_since;
    uint32_t acknowledged; /* as of `progress_at` */
    uint32_t recovery_end;
    uint32_t stray_tick; /* when it last answered a segment that did not fit */
    uint32_t attachment; /* in which it leased its port, or 0 */
    uint16_t segment_bytes;
    uint8_t backoff, unanswered;

    uint8_t phase, soft_error, last_error;
    bool is_local, is_orphan, has_peers_end;
    bool is_waiting;              /* for the peer to take something */
    bool wants_room;              /* someone found it not writable */
    bool is_starved;              /* of memory, until there is some or all has been sent */
    uint8_t urgency, urgent_byte; /* for urgent.c */
};

static inline struct tcp_socket *tcp_socket_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct tcp_socket, inet.socket);
}

static inline struct tcp_socket *tcp_socket_at(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct tcp_socket, inet.endpoint);
}

static inline bool tcp_is_opening(const struct tcp_socket *self)
{
    return self->pcb && self->pcb->state < ESTABLISHED;
}

static inline bool tcp_has_output(const struct tcp_pcb *pcb)
{
    return pcb->unacked || pcb->unsent;
}

/* engine.c */

/* Since the latest posix_tcp_take. */
extern uint64_t posix_tcp_now;

/* Shows lwIP this connection and no other. Every use of lwIP lies between this and a hide,
 * which a put includes. */
void posix_tcp_take(struct tcp_socket *self);
void posix_tcp_hide(void);

ip_addr_t posix_tcp_lwip_address(struct ip address);

/* NULL without memory. */
struct packet *posix_tcp_new_packet(size_t bytes, bool is_urgent);

/* Sends a bare header, for no connection of lwIP's. */
void posix_tcp_answer(const struct envelope *received, const struct tcp_hdr *header,
                      uint32_t sequence, uint32_t acknowledged, uint8_t flags);

/* connection.c */

struct tcp_socket *posix_tcp_new(int domain);

/* Gives the socket lwIP's record of its connection. */
void posix_tcp_adopt(struct tcp_socket *self, struct tcp_pcb *pcb);

/* Draws the consequences of what happened since the take. False if that freed the socket. */
bool posix_tcp_put(struct tcp_socket *self);

/* For one that is taken: the connection ends with this error, or 0, once it is put. */
void posix_tcp_abort(struct tcp_socket *self, int error, bool tells_peer);

/* For one that is taken: sends its end after its data. */
void posix_tcp_end_output(struct tcp_socket *self);

/* For one that is taken: sends what cork or Nagle's rule holds back. */
void posix_tcp_push(struct tcp_socket *self);

/* Nothing refers to it any more. It goes once its connection has ended. */
void posix_tcp_orphan(struct tcp_socket *self, bool resets);

/* Wakes all who wait for what now holds, as Linux does at each change of state. */
void posix_tcp_announce(struct tcp_socket *self);

/* input.c: this frees `owner`, which holds the segment, unless it is NULL. */
void posix_tcp_take_segment(const struct envelope *envelope, uint8_t *segment, size_t length,
                            struct packet *owner);

/* listener.c */

long posix_tcp_listen(struct socket *socket, int backlog);
long posix_tcp_accept(struct socket *socket, struct socket **accepted);
void posix_tcp_stop_listening(struct tcp_socket *self);

/* Has lwIP answer the SYN, if there is room. */
void posix_tcp_admit(struct tcp_socket *parent, const struct ends *ends, bool is_local,
                     struct pbuf *segment);
bool posix_tcp_has_room_to_accept(const struct tcp_socket *parent);
void posix_tcp_offer(struct tcp_socket *child);
void posix_tcp_leave_parent(struct tcp_socket *child);

/* stream.c */

long posix_tcp_send(struct socket *socket, struct message *message);
long posix_tcp_receive(struct socket *socket, struct message *message);
bool posix_tcp_is_writable(const struct tcp_socket *self);
uint32_t posix_tcp_poll(struct socket *socket);
err_t posix_tcp_keep_input(void *socket, struct tcp_pcb *pcb, struct pbuf *chain, err_t error);
void posix_tcp_drop_input(struct tcp_socket *self);
void posix_tcp_drop_byte(struct tcp_socket *self);

/* For one that is taken: offers the room that its buffer has. True if that took a segment. */
bool posix_tcp_open_window(struct tcp_socket *self);

/* clock.c */

/* Its next deadline is worked out at the next tick. */
void posix_tcp_watch(struct tcp_socket *self);
void posix_tcp_unwatch(struct tcp_socket *self);
void posix_tcp_expire(struct posix_timer *timer);
uint64_t posix_tcp_timeout(const struct tcp_socket *self);

/* For one that is taken: starts again from the first byte that is not acknowledged. */
void posix_tcp_send_again(struct tcp_socket *self);

/* time_wait.c */

void posix_tcp_enter_time_wait(const struct tcp_socket *self);
void posix_tcp_leave_time_wait(struct endpoint *endpoint);

/* Returns false if that has ended the wait, and the segment is for a listener. */
bool posix_tcp_time_wait_input(struct endpoint *endpoint, const struct envelope *envelope,
                               const struct tcp_hdr *header, size_t data_bytes);

/* options.c */

extern const struct tcp_options posix_tcp_default_options;
long posix_tcp_get_option(struct socket *socket, struct option *option);
long posix_tcp_set_option(struct socket *socket, const struct option *option);
