/* Descriptors on their way through Unix sockets. */
#include <errno.h>
#include <string.h>

#include "lib/posix/core/platform.h"
#include "unix.h"

enum {
    MAX_RIGHTS = 253,
};

/* The Unix sockets that lie in packets. */
static struct list flights;

static struct unix_socket *as_unix(struct description *description)
{
    bool is_one = description->kind == &posix_socket_description &&
                  socket_of(description)->kind == &posix_unix_kind;

    return is_one ? unix_of(socket_of(description)) : NULL;
}

static struct unix_socket *flight_at(struct list_node *node)
{
    return CONTAINER_OF(node, struct unix_socket, in_flights);
}

static bool may_claim(const struct ucred *claim)
{
    const struct posix_process *own = posix_current();

    return posix_is_privileged() || (claim->pid == own->id &&
                                     (claim->uid == own->user || claim->uid == own->real_user ||
                                      claim->uid == own->saved_user) &&
                                     (claim->gid == own->group || claim->gid == own->real_group ||
                                      claim->gid == own->saved_group));
}

static long take_credentials(const struct control_header *header, struct ucred *credentials)
{
    if (header->length != sizeof *header + sizeof *credentials)
        return -EINVAL;
    memcpy(credentials, header + 1, sizeof *credentials);
    if (credentials->uid == (uid_t)-1 || credentials->gid == (gid_t)-1)
        return -EINVAL;
    return may_claim(credentials) ? 0 : -EPERM;
}

static size_t descriptors_in(const struct control_header *header)
{
    bool has_any = header->level == SOL_SOCKET && header->type == SCM_RIGHTS;

    return has_any ? (header->length - sizeof *header) / sizeof(int) : 0;
}

static long count_rights(const struct message *message, struct ucred *credentials)
{
    size_t count = 0;

    for (const struct control_header *each = NULL; (each = posix_next_control(message, each));) {
        long status = each->level != SOL_SOCKET || each->type == SCM_RIGHTS ? 0
                      : each->type == SCM_CREDENTIALS ? take_credentials(each, credentials)
                                                      : -EINVAL;

        if (status < 0)
            return status;
        count += descriptors_in(each);
    }
    return count > MAX_RIGHTS ? -EINVAL : (long)count;
}

static long add_right(struct rights *rights, int descriptor)
{
    struct description *description = posix_get_any(descriptor);

    if (!description)
        return -EBADF;
    rights->descriptions[rights->count++] = description;
    if (as_unix(description) && as_unix(description)->in_flight++ == 0)
        list_append(&flights, &as_unix(description)->in_flights);
    return 0;
}

long posix_take_enclosures(const struct message *message, struct enclosures *enclosures)
{
    const struct posix_process *own = posix_current();

    *enclosures = (struct enclosures){.credentials = {own->id, own->real_user, own->real_group}};
    long count = count_rights(message, &enclosures->credentials);

    if (count <= 0)
        return count;
    struct rights *taken = posix_allocate(sizeof *taken + count * sizeof(struct description *));

    if (!taken)
        return -ENOMEM;
    for (const struct control_header *each = NULL; (each = posix_next_control(message, each));) {
        for (size_t i = 0; i < descriptors_in(each); i++) {
            if (add_right(taken, ((const int *)(each + 1))[i]) < 0) {
                posix_drop_rights(taken);
                return -EBADF;
            }
        }
    }
    enclosures->rights = taken;
    return 0;
}

void posix_give_rights(struct message *message, const struct rights *rights)
{
    size_t room = message->control_bytes - message->control_used,
           header = sizeof(struct control_header);
    size_t most = room > header ? (room - header) / sizeof(int) : 0, count = 0;
    int descriptors[MAX_RIGHTS];

    for (; count < rights->count && count < most; count++) {
        posix_hold(rights->descriptions[count]);
        descriptors[count] = (int)posix_install(rights->descriptions[count],
                                                message->flags & MSG_CMSG_CLOEXEC ? O_CLOEXEC : 0);
        if (descriptors[count] < 0)
            break;
    }
    if (count < rights->count)
        message->result_flags |= MSG_CTRUNC;
    if (count)
        posix_give_control(message, SOL_SOCKET, SCM_RIGHTS, descriptors, count * sizeof(int));
}

/* A socket that goes drops those in its own packets. The outermost call does all, in a loop. */
static struct rights *to_drop;
static bool is_dropping;

void posix_drop_rights(struct rights *rights)
{
    if (rights) {
        rights->next = to_drop;
        to_drop = rights;
    }
    if (is_dropping)
        return;
    for (is_dropping = true; (rights = to_drop); posix_free(rights)) {
        to_drop = rights->next;
        for (uint32_t i = 0; i < rights->count; i++) {
            struct unix_socket *socket = as_unix(rights->descriptions[i]);

            if (socket && --socket->in_flight == 0)
                list_remove(&socket->in_flights);
            posix_put(rights->descriptions[i]);
        }
    }
    is_dropping = false;
}

static void visit_packets(struct unix_socket *holder, void (*visit)(struct unix_socket *))
{
    for (struct list_node *node = holder->packets.first; node; node = node->next) {
        const struct rights *rights = packet_at(node)->rights;

        for (uint32_t i = 0; rights && i < rights->count; i++) {
            if (as_unix(rights->descriptions[i]))
                visit(as_unix(rights->descriptions[i]));
        }
    }
}

/* Those that a listener has yet to give away count as its own. */
static void visit_held(struct unix_socket *holder, void (*visit)(struct unix_socket *))
{
    visit_packets(holder, visit);
    for (struct list_node *node = holder->arrivals.first; node; node = node->next)
        visit_packets(CONTAINER_OF(node, struct unix_socket, at_listener), visit);
}

static void discount(struct unix_socket *socket)
{
    socket->outside_references--;
}

static void keep(struct unix_socket *socket)
{
    list_append(&flights, &socket->in_flights);
}

static void empty_with_arrivals(struct unix_socket *socket)
{
    posix_unix_empty(socket);
    for (struct list_node *node = socket->arrivals.first; node; node = node->next)
        posix_unix_empty(CONTAINER_OF(node, struct unix_socket, at_listener));
}

void posix_collect_sockets(void)
{
    struct list suspects = {0};

    if (is_dropping)
        return;
    for (struct list_node *each = flights.first; each; each = each->next)
        flight_at(each)->outside_references = flight_at(each)->socket.description.references;
    for (struct list_node *each = flights.first; each; each = each->next)
        visit_held(flight_at(each), discount);
    for (struct list_node *each = flights.first, *next; each; each = next) {
        next = each->next;
        if (flight_at(each)->outside_references == 0)
            list_append(&suspects, each);
    }
    for (struct list_node *each = flights.first; each; each = each->next)
        visit_held(flight_at(each), keep);

    is_dropping = true;
    for (struct list_node *each = suspects.first; each; each = each->next)
        empty_with_arrivals(flight_at(each));
    is_dropping = false;
    posix_drop_rights(NULL);
}
