/* Priority ceilings. A server may put its caller under one, which lasts no longer than the server.
 */
#pragma once

#include "state.h"

void ceilings_add_thread(const struct thread *thread);

/* Outside the section. */
void ceilings_component_stopped(uint32_t component);

/* Inside the section, for a thread of the calling core: drops those of stopped components. */
void ceilings_update(struct thread *thread);
