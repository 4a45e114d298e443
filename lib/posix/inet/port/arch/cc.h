/* What lwIP asks of its platform. */
#pragma once

#include <stdint.h>

#include "names.h"

/* The receive window of the connection in hand. */
extern uint32_t posix_lwip_window;

/* Also for the connection in hand. */
uint32_t posix_tcp_first_sequence(void);

#define LWIP_DONT_PROVIDE_BYTEORDER_FUNCTIONS 1
#define lwip_htons(value) __builtin_bswap16(value)
#define lwip_htonl(value) __builtin_bswap32(value)

/* Assertions cost instructions on every packet, and only the host's tests have them. */
#ifndef __SANITIZE_ADDRESS__
#define LWIP_NOASSERT 1
#endif
#define LWIP_ERROR(message, condition, handler)                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            handler;                                                                               \
        }                                                                                          \
    } while (0)
