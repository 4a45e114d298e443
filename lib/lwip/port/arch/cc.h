/* Internal: what lwIP asks of its platform. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *lwip_port_allocate(size_t size);
void lwip_port_free(void *bytes);

/* Whether there is room to hold on to the packets that have arrived. */
bool lwip_port_may_keep_input(void);

/* The ones' complement sum of the bytes' 16-bit words, in their own byte order. */
uint16_t lwip_port_checksum(const void *bytes, int length);

uint32_t lwip_port_random(void);

struct tcp_pcb;
struct tcp_hdr;
/* Sees each sound segment before its connection does. True if lwIP is to drop it. */
bool lwip_port_takes_segment(struct tcp_pcb *connection, const struct tcp_hdr *header,
                             uint16_t data_bytes);

/* Sees each segment that leaves, before its checksum is made. `connection` may be NULL. */
void lwip_port_edit_options(const struct tcp_pcb *connection, struct tcp_hdr *header);

#define LWIP_RAND() lwip_port_random()
#define lwip_htons(value) __builtin_bswap16(value)
#define lwip_htonl(value) __builtin_bswap32(value)

/* Assertions cost instructions on every packet. Checks of the API's arguments stay. */
#define LWIP_NOASSERT 1
#define LWIP_ERROR(message, condition, handler)                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            handler;                                                                               \
        }                                                                                          \
    } while (0)
