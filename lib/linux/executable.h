/* Loads a static ELF file. Only its ranges are entered: each page comes when it is first touched.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct executable {
    uint64_t entry;
    uint64_t headers; /* where its program headers are mapped, or 0 */
    uint64_t header_count;
    bool runs_code_on_stack;
};

/* `file` starts a page in the file area. Returns NULL, or what is wrong with it. */
const char *executable_load(const char *file, uint64_t bytes, struct executable *loaded);
