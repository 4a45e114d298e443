/* What the scheduler tells the extension that is linked into it. All of it is inside the section.
 */
#pragma once

#include "../state/state.h"

/* On any core. A component is added before it or anyone after it runs. */
void extension_component_added(uint32_t component);
void extension_allow(uint32_t client, uint32_t server);

/* On any core. sched_admin.idl has the terms of the second, as rendezvous_dismiss. */
void extension_component_stopped(uint32_t component);
uint32_t extension_dismiss(uint32_t server, uint32_t least);

/* On any core, before the interruption that is to end the thread. */
void extension_thread_doomed(struct thread *thread);

/* On the thread's core, once its context is out of the queue. */
void extension_thread_ended(struct thread *thread);
