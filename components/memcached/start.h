#pragma once

/* memcached's main has reached its loop: lets janus_init return. Later calls do nothing. */
void start_complete(void);
