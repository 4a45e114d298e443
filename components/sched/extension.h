/* What the scheduler tells the extension that is linked into it. All of it is inside the section.
 */
#pragma once

#include "state.h"

/* On any core. A component is added before it or anyone after it runs. */
void extension_component_added(uint32_t component);
void extension_allow(uint32_t client, uint32_t server);

/* On any core: takes one short step, and returns whether there may be more. */
bool extension_component_stopped(uint32_t component);

/* On the thread's core, once its context is out of the queue. */
void extension_thread_ended(struct thread *thread);
