/* Bringing up the cores. */
#pragma once

#include "kernel/core.h"

/* Before paging_init: puts the other cores' first instructions where they can start. */
void cores_prepare(void);

/* Makes the next core's state. */
struct core *cores_make(struct memory *memory);

/*
 * Starts the others, which wait for a scheduler. One that does not answer is left out, and so is
 * one whose time stamp counter is out of step: deadlines pass from core to core.
 */
void cores_start_others(struct memory *memory);
