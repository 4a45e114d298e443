/* What Unix sockets send one another. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/posix/core/waits.h"
#include "unix.h"

enum {
    PACKET_CHARGE = 768, /* besides its bytes; about what Linux charges */
    LONGEST_PIECE = 32768,
    DATAGRAM_MARGIN = 32,
};

void posix_unix_let_go(struct unix_socket *self)
{
    if (self && --self->holds == 0)
        posix_free(self);
}

bool posix_unix_has_room(const struct unix_socket *self)
{
    return self->charged * 4 <= (size_t)self->socket.options.send_buffer;
}

static void drop_packet(struct packet *packet)
{
    struct unix_socket *sender = packet->sender;
    struct rights *rights = packet->rights;

    list_remove(&packet->node);
    sender->charged -= packet->end + PACKET_CHARGE;
    posix_free(packet);
    if (!sender->is_released && posix_unix_has_room(sender))
        posix_notify(&sender->socket.description, POLLOUT);
    posix_unix_let_go(sender);
    posix_drop_rights(rights);
}

void posix_unix_empty(struct unix_socket *self)
{
    while (self->packets.first)
        drop_packet(packet_at(self->packets.first));
}

void posix_unix_change_peer(struct unix_socket *self, struct unix_socket *peer)
{
    struct unix_socket *old = self->peer;

    if (peer)
        peer->holds++;
    self->peer = peer;
    if (old && old != peer && self->packets.first) {
        posix_unix_empty(self);
        if (!old->is_released && old->peer == self) {
            old->socket.error = ECONNRESET;
            posix_notify(&old->socket.description, POLLERR);
        }
    }
    posix_unix_let_go(old);
}

static long deliver(struct unix_socket *self, struct unix_socket *to, struct message *message,
                    size_t bytes, struct enclosures *enclosures)
{
    if (self->charged >= (size_t)self->socket.options.send_buffer)
        return -EAGAIN;
    struct packet *packet = posix_allocate(sizeof *packet + bytes);
    long status = packet ? posix_take(&message->data, packet->bytes, bytes) : -ENOBUFS;

    if (status < 0) {
        posix_free(packet);
        /* Reading frees memory, and says so. */
        return status == -ENOBUFS && self->charged ? -EAGAIN : status;
    }
    packet->rights = enclosures->rights;
    enclosures->rights = NULL;
    packet->sender = self;
    packet->credentials = enclosures->credentials;
    packet->end = bytes;
    self->holds++;
    self->charged += bytes + PACKET_CHARGE;
    list_append(&to->packets, &packet->node);
    posix_notify(&to->socket.description, POLLIN);
    return (long)bytes;
}

static long send_stream(struct unix_socket *self, struct message *message,
                        struct enclosures *enclosures)
{
    size_t most = self->socket.options.send_buffer / 2;

    if (message->peer && message->peer->length)
        return self->peer ? -EISCONN : -EOPNOTSUPP;
    if (!self->peer)
        return -ENOTCONN;
    if (self->shut & SHUT_SENDING || (message->data.left && self->peer->shut & SHUT_RECEIVING))
        return -EPIPE;
    most = most < LONGEST_PIECE ? most : LONGEST_PIECE;
    most = most < message->data.left ? most : message->data.left;
    return most ? deliver(self, self->peer, message, most, enclosures) : 0;
}

static long send_record(struct unix_socket *self, struct message *message,
                        struct enclosures *enclosures)
{
    bool is_addressed = self->socket.type == SOCK_DGRAM && message->peer && message->peer->length;
    struct unix_socket *to = self->peer;

    if (!to && !is_addressed)
        return self->socket.type == SOCK_SEQPACKET && self->socket.error
                   ? posix_take_error(&self->socket)
                   : -ENOTCONN;
    if (posix_unix_name_if_credited(&self->socket) < 0)
        return -ENOMEM;
    if (self->socket.error)
        return posix_take_error(&self->socket);
    if (message->data.left > (size_t)self->socket.options.send_buffer - DATAGRAM_MARGIN)
        return -EMSGSIZE;
    if (self->shut & SHUT_SENDING)
        return -EPIPE;
    long status = is_addressed ? posix_unix_find(message->peer, SOCK_DGRAM, &to) : 0;

    if (status < 0)
        return status;
    if (to->is_released) {
        posix_unix_change_peer(self, NULL);
        return -ECONNREFUSED;
    }
    if (to->peer && to->peer != self)
        return -EPERM;
    return to->shut & SHUT_RECEIVING ? -EPIPE
                                     : deliver(self, to, message, message->data.left, enclosures);
}

long posix_unix_send(struct socket *socket, struct message *message)
{
    struct enclosures enclosures;
    long status = posix_take_enclosures(message, &enclosures);

    if (status == 0 && message->flags & MSG_OOB)
        status = -EOPNOTSUPP;
    if (status == 0 && socket->type == SOCK_STREAM)
        status = send_stream(unix_of(socket), message, &enclosures);
    else if (status == 0)
        status = send_record(unix_of(socket), message, &enclosures);
    posix_drop_rights(enclosures.rights);
    return status;
}

static void tell_origin(const struct unix_socket *self, struct message *message,
                        const struct packet *packet)
{
    if (message->peer)
        posix_unix_tell_name(packet->sender, message->peer);
    if (self->socket.options.passes_credentials && message->control_used == 0)
        posix_give_control(message, SOL_SOCKET, SCM_CREDENTIALS, &packet->credentials,
                           sizeof packet->credentials);
}

static void hand_over_rights(struct message *message, struct packet *packet)
{
    struct rights *rights = packet->rights;

    if (!rights)
        return;
    posix_give_rights(message, rights);
    message->has_ended = true;
    if (!(message->flags & MSG_PEEK)) {
        packet->rights = NULL;
        posix_drop_rights(rights);
    }
}

/* It stops after a packet that has descriptors, and where the credentials that it tells change. */
static long receive_stream(struct unix_socket *self, struct message *message)
{
    struct list_node *node = self->packets.first;
    long done = 0;

    if (!self->peer)
        return -EINVAL;
    if (!node && self->socket.error)
        return posix_take_error(&self->socket);
    if (!node)
        return self->shut & SHUT_RECEIVING ? 0 : -EAGAIN;
    tell_origin(self, message, packet_at(node));
    do {
        struct packet *packet = packet_at(node);
        size_t step = packet->end - packet->start;

        step = step < message->data.left ? step : message->data.left;
        if (posix_give(&message->data, packet->bytes + packet->start, step) < 0)
            return done ? done : -EFAULT;
        done += (long)step;
        hand_over_rights(message, packet);
        node = node->next;
        if (node && self->socket.options.passes_credentials &&
            memcmp(&packet->credentials, &packet_at(node)->credentials, sizeof(struct ucred)) != 0)
            message->has_ended = true;
        if (!(message->flags & MSG_PEEK) && (packet->start += step) == packet->end)
            drop_packet(packet);
    } while (node && message->data.left && !message->has_ended);
    return done;
}

static long receive_record(struct unix_socket *self, struct message *message)
{
    bool may_wait = !(message->flags & MSG_DONTWAIT || self->socket.description.flags & O_NONBLOCK);

    if (self->socket.type == SOCK_SEQPACKET && !self->peer)
        return -ENOTCONN;
    if (self->socket.error)
        return posix_take_error(&self->socket);
    if (!self->packets.first)
        return self->shut & SHUT_RECEIVING && (may_wait || self->socket.type == SOCK_SEQPACKET)
                   ? 0
                   : -EAGAIN;
    struct packet *packet = packet_at(self->packets.first);
    size_t whole = packet->end, step = whole < message->data.left ? whole : message->data.left;
    long status = posix_give(&message->data, packet->bytes, step);

    if (status == 0) {
        message->result_flags |= step < whole ? MSG_TRUNC : 0;
        tell_origin(self, message, packet);
        hand_over_rights(message, packet);
    }
    if (!(message->flags & MSG_PEEK))
        drop_packet(packet);
    return status < 0 ? status : (long)(message->flags & MSG_TRUNC ? whole : step);
}

long posix_unix_receive(struct socket *socket, struct message *message)
{
    if (message->flags & MSG_OOB)
        return socket->type == SOCK_STREAM ? -EINVAL : -EOPNOTSUPP;
    return (socket->type == SOCK_STREAM ? receive_stream : receive_record)(unix_of(socket),
                                                                           message);
}

long posix_unix_count(struct socket *socket, unsigned request, void *callers)
{
    struct unix_socket *self = unix_of(socket);
    int bytes = 0;

    if (request == TIOCOUTQ)
        return posix_copy_out(callers, &(int){(int)self->charged}, sizeof bytes);
    if (request != FIONREAD)
        return -ENOTTY;
    if (socket->is_listening)
        return -EINVAL;
    for (struct list_node *node = self->packets.first; node;
         node = socket->type == SOCK_DGRAM ? NULL : node->next)
        bytes += (int)(packet_at(node)->end - packet_at(node)->start);
    return posix_copy_out(callers, &bytes, sizeof bytes);
}
