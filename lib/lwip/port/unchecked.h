/* Internal: after this, these names mean lwIP's own functions, and not those of checked.c. */
#pragma once

#define tcp_bind unchecked_tcp_bind
#define tcp_connect unchecked_tcp_connect
#define udp_bind unchecked_udp_bind
#define udp_send unchecked_udp_send
#define udp_sendto unchecked_udp_sendto
