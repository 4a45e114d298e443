/* Decides which new connections the tenant takes on, and turns the others away in words. */
#pragma once

#include "lib/lwip/segments.h"

/* As memcached puts it. */
#define ADMISSION_REFUSAL "ERROR Too many open connections\r\n"

/* For a segment that belongs to no connection. True if the listener must not see it. */
bool admission_takes_segment(struct tcp_pcb_listen *listener, const struct tcp_hdr *header,
                             uint16_t data_bytes);
