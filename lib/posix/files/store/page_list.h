/* The pages of files while they are in none: making and freeing them, in short steps. */
#pragma once

#include "inode.h"

enum {
    FREED_IN_A_STEP = 16, /* pages */
};

struct page {
    struct numbered index;
    union {
        struct page *next; /* while it is in no file */
        bool is_unwritten; /* from fallocate: it still counts as a hole */
    };
    char *bytes; /* NULL for a hole in the image */
};

/* A list of so many, or NULL. It gives way between them. */
struct page *posix_new_page_list(uint64_t count, bool with_bytes);

void posix_free_page_list(struct page *first);
void posix_free_page_list_gently(struct page *first);

/* A whole file's, to be freed at the end of the call. */
void posix_abandon_pages(struct tree_node *pages);
/* Frees those now, without giving way. */
void posix_free_abandoned_pages(void);
