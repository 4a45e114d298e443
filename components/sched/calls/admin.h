/* Making threads. */
#pragma once

#include "../state/state.h"

/* Inside the section, on any core. The id must be free. */
void admin_add_thread(uint32_t id, struct member *home, struct core *core);
