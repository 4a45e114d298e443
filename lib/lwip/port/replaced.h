/* Internal: every file of lwIP's starts with this, so that tcp_clock.c can replace its timer. */
#pragma once

#pragma weak tcp_timer_needed
