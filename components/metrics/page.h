/* The snapshot in Prometheus's text format, a part at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_LEAST_ROOM = 512,
};

/* Zero at the start. */
struct page_place {
    uint32_t metric;
    uint32_t row;
};

/* Writes the next lines and returns their length, which is 0 after the last. */
size_t page_write(struct page_place *place, char *to, size_t room);
