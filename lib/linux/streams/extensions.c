/* Links the parts of the layer's network that native components do without. */
#include "lib/posix/core/extensions.h"

#include "lib/linux/reports.h"
#include "lib/posix/inet/tcp/tcp.h"

long posix_send_urgently(struct socket *socket, struct message *message)
{
    return posix_tcp_send_urgently(socket, message);
}

void posix_hear_urgency(struct socket *socket, uint32_t sequence)
{
    posix_tcp_hear_urgency(socket, sequence);
}

void posix_remark(const char *line, int bytes)
{
    report("%.*s", bytes - 1, line);
}
