/* Keeps clients from the commands that could stall, exhaust or crash the server for everyone. */
#pragma once

#include "upstream.h"

/* Notes the settings that the options chose. */
void commands_start(void);

/* The connection's try_read_command hook: runs or refuses one command. 0 if it is incomplete. */
int command_run(conn *upstream);
