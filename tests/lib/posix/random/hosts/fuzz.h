#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Apart from the steps' own choices, so that damage does not change those. */
uint64_t noise(uint64_t bound);
void damage(uint8_t *bytes, size_t count);

/* One packet in so many is damaged; 0 for none. */
extern unsigned wire_fault_rate;
extern long wire_packets;

/* Makes a socket address name the mock link's other end, or else the wildcard. */
void readdress(uint8_t *address, size_t bytes, bool is_remote);
