/* The contents of a generated file, as they are written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct inode;

/* All zeros is empty. */
struct text {
    char *bytes; /* from posix_allocate */
    size_t length, room;
    bool lacks_memory; /* so some of it is missing */
};

__attribute__((format(printf, 2, 3))) void text_print(struct text *text, const char *format, ...);

/* Makes it longer, and gives the new part, which has a byte to spare; or NULL. */
char *text_extend(struct text *text, size_t bytes);

/* A line such as "Rss:  12 kB". */
void text_add_size(struct text *text, const char *name, uint64_t bytes);

/* A file's path, or what stands for it, such as "pipe:[7]". */
void text_add_path(struct text *text, struct inode *file);
