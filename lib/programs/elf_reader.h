/* Internal: describes an ELF file for the constructor. The file may hold anything. */
#pragma once

#include <janus/description.h>
#include <stddef.h>

/*
 * Fills in all but the template. The parts point into the file, and the caller frees `functions`.
 * After an error (-ENOEXEC, -EFBIG or -ENOMEM) there is nothing to free, and `why` names the cause.
 */
long janus_describe_elf(const void *file, size_t bytes, struct description *description,
                        char why[REFUSAL_BYTES]);
