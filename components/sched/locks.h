/* The queues of components' locks. */
#pragma once

#include "state.h"

void locks_add_thread(struct thread *thread);

/* Inside the section, for a thread whose wait for a lock has ended, and which has a lock_queue. */
void locks_leave_queue(struct thread *thread);

/*
 * Inside the section, for one that has a lock_queue and may not run: nobody is to wait for it.
 * Returns whether that changed anything.
 */
bool locks_stand_aside(struct thread *thread);

void locks_name_brief(uint32_t index, uint64_t constructor, uint64_t address);

/* Inside the section. Whether it is amid a step under a brief lock, which others wait for. */
bool locks_is_amid_brief_step(const struct thread *thread);
