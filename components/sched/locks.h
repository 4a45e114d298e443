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
