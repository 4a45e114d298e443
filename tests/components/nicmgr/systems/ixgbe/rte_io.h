/* Leads the driver's accesses to registers through the mock. */
#pragma once

#include_next <rte_io.h>

#include "mock.h"

#define rte_read32 mock_read
#define rte_write32 mock_write
