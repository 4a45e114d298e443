/* Whether a description's sizes and offsets are sound, and within a template's bounds. */
#pragma once

#include "constructor/programs/refusal.h"
#include "constructor/state/plan.h"

/* 0, -ENOEXEC or -EFBIG. It leaves the functions to their binding, and the addresses to the copy.
 */
long shape_check(const struct description *description, const struct plan_template *template,
                 struct refusal *refusal);

/* Its text, read-only data and data. */
static inline uint64_t shape_stored_pages(const struct program *shape)
{
    return (uint64_t)shape->text_pages + shape->rodata_pages + shape->data_pages;
}

/* Whether so many bytes at that offset lie in that part. */
bool shape_holds(const struct program *shape, enum program_part part, uint64_t offset,
                 uint64_t bytes);
