#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether it may have raised others' threads. */
bool ceilings_component_stopped(uint32_t component);
