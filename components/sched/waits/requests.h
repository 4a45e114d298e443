/* Carries out what is asked of a thread, on its own core and inside the section. */
#pragma once

#include "../state/inbox.h"

/* Does it now if the thread is the calling core's, and leaves it in its inbox otherwise. */
void requests_ask(struct thread *thread, uint32_t requests);

/* Carries out the requests for the most urgent thread that has some. */
void requests_take_one(struct core *core);
