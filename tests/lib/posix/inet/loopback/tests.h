/* Plain POSIX, so that the same program shows on Linux that its expectations are right. */
#pragma once

#include "tests/lib/posix/inet/sockets.h"
#include "tests/lib/posix/threads.h"

void test_tcp(const char *address);
void test_udp(const char *address);
void test_ports(void);
