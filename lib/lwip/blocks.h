#pragma once

#include <stdbool.h>

/* Set when an allocation for lwIP fails. */
extern bool lwip_port_out_of_memory;
