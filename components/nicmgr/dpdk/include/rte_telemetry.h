/* There is no telemetry socket. Unregistered, the handlers and all that they need are left out. */
#pragma once

#include_next <rte_telemetry.h>

#define rte_telemetry_register_cmd(command, handler, help) ((void)0)
