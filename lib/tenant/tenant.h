/*
 * Internal: serves memcached's streams and datagrams on every port that the spec grants. What
 * answers them is the component's back end.
 */
#pragma once

#include <interfaces/memcached.h>
#include <stddef.h>

enum {
    /* The largest datagram and room to start its reply, or TCP's window and a burst of replies. */
    TENANT_BUFFER_BYTES = 68 << 10,
    /* For a tenant with little memory. It takes TCP's bytes in pieces, and no large datagram. */
    TENANT_LEAN_BUFFER_BYTES = 8 << 10,
};

/* A status of backend_exchange: as MEMCACHED_LATER, because unread replies fill its memory. */
enum {
    BACKEND_IS_FULL = 100,
};

/* How much more memory the component can get. */
size_t tenant_free_bytes(void);

/* Which of the two sizes of buffer the component can afford. */
uint32_t tenant_buffer_bytes(void);

/*
 * Every exchange has its input at the start of `buffer`. `service` is for the console. All free
 * memory but `backend_bytes` goes to connections.
 */
_Noreturn void tenant_serve(char *buffer, uint32_t buffer_bytes, const char *service,
                            size_t backend_bytes);

/* The component defines these. Each does what the memcached interface's function of its name does.
 */
long backend_open(uint32_t kind, uint64_t *connection);
long backend_exchange(uint64_t connection, uint32_t length, uint32_t room, uint32_t *consumed,
                      uint32_t *produced);
void backend_finish(uint64_t connection);
void backend_close(uint64_t connection);
