#pragma once

#include "../orders.h"

long crash(enum crash which);
long crash_in_frame(uint64_t frame);

long share(size_t bytes);
long stain_pool(void);
long use_up_heap(void);
long make_threads(long most);

long count_denied(uint32_t component, uint32_t thread);
long kernel_calls(void);
