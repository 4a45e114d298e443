/* Plain POSIX, so that the same program shows on Linux that its expectations are right. */
#pragma once

#include "tests/lib/posix/inet/sockets.h"

/* On the next of the component's cores. */
pthread_t start(void *(*function)(void *), intptr_t argument);

void test_tcp(const char *address);
void test_udp(const char *address);
void test_ports(void);
