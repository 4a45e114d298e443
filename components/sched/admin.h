/* Making threads. */
#pragma once

#include "state.h"

/* Inside the section, on any core. The id must be free. Its home's first there has no `team`. */
void admin_add_thread(uint32_t id, struct member *home, struct core *core, struct runnable **team);
