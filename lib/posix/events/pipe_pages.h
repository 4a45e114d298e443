/* A pipe's insides, for pipe.c and splice.c. */
#pragma once

#include "lib/posix/core/platform.h"
#include "pipe.h"

struct page {
    struct page *next;
    uint32_t start, end;
    char bytes[POSIX_PAGE_BYTES];
};

struct pipe {
    struct page *first, *last, *spare;
    uint32_t pages, most_pages; /* with those that a splice has taken out for now */
    uint32_t readers, writers;
    uint32_t readers_ever, writers_ever;
    uint64_t identity;
    struct list ends;
    struct list openers; /* of a named one, who wait for the other end */
    void (*on_demand)(
        void); /* or NULL: it hears of each attempt to read, splice or poll its bytes */
};

struct end {
    struct description description;
    struct pipe *pipe;
    struct fifo *fifo;
    struct list_node node;
    uint32_t writers_before; /* it is not hung up on until there has been another */
};

static inline struct end *end_of(struct description *description)
{
    return CONTAINER_OF(description, struct end, description);
}

static inline bool reads(int flags)
{
    return (flags & (O_WRONLY | O_RDWR)) != O_WRONLY;
}

static inline bool writes(int flags)
{
    return (flags & (O_WRONLY | O_RDWR)) != O_RDONLY;
}

static inline bool is_full(const struct pipe *pipe)
{
    return pipe->pages >= pipe->most_pages;
}

static inline void note_demand(struct description *end)
{
    if (end_of(end)->pipe->on_demand && reads(end->flags))
        end_of(end)->pipe->on_demand();
}

extern const struct description_kind posix_pipe_kind;

/* POLLIN and POLLHUP go to the ends that read, and the others to those that write. */
void posix_tell_pipe(struct pipe *pipe, uint32_t events);
