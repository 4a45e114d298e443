/* One HTTP request and its response, on a socket that never blocks. */
#pragma once

#include <stdbool.h>

#include "page.h"

enum {
    SCRAPE_BUFFER_BYTES = 16384, /* and so the longest request */
};

enum scrape_stage {
    SCRAPE_READING,
    SCRAPE_WRITING,
    SCRAPE_CLOSING, /* to close with input unread would reset the connection */
    SCRAPE_OVER,
};

/* Zero at the start, but for the socket. */
struct scrape {
    int socket;
    enum scrape_stage stage;
    bool has_more;   /* of the page than the buffer holds */
    bool is_chunked; /* so that the client can tell a page that was cut short */
    struct page_place place;
    size_t start, end;
    char buffer[SCRAPE_BUFFER_BYTES];
};

/* Does what can be done with one buffer. Returns whether some of the response has been sent. */
bool scrape_advance(struct scrape *scrape);
