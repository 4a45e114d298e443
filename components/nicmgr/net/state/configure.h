/*
 * Reads what the composer says of the tenants: first `connect`, then `ports`. Each returns NULL, or
 * what is wrong. A star marks a template's place. The tenants are counted even if the answer is
 * TENANTS_NEED_MEMORY.
 */
#pragma once

extern const char TENANTS_NEED_MEMORY[];

/* "FIRST-LAST*=LOW-HIGH/PORT,...;...": components, and the addresses that they may call. */
const char *configure_connect(const char *text);

/* "MACHINE:COMPONENT=INNER*,...", where the inner port is left out if it is the machine's. */
const char *configure_ports(const char *text);
