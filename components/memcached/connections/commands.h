/* Keeps clients from the commands that would show or harm what other clients have. */
#pragma once

#include "upstream.h"

/* The connection's try_read_command hook: runs or refuses one command. 0 if it is incomplete. */
int command_run(conn *upstream);
