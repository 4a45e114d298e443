/* Enough of a machine for constructor/programs: real mappings, so that a stray access faults. */
#pragma once

#include <stddef.h>

#include "constructor/state/image.h"

/* A component's memory on either side of the sender's, which no program may be copied from. */
extern const uint64_t neighbours[2];

/* Takes the plan from a built image. Returns the template of that name. */
const struct plan_template *machine_open(const char *image, const char *template);

const struct component *machine_sender(void);

/* Replaces all that the sender has mapped. It ends where a page does; returns its address. */
char *machine_give_sender(const void *content, size_t bytes);

extern uint64_t machine_pages_mapped;
extern uint64_t machine_pages_left;

/* Called in each pause, if it is set. */
extern void (*machine_in_pause)(void);

void *read_file(const char *path, size_t *bytes);
