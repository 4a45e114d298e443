#pragma once

#include <stdint.h>

/* Outside the section. */
void ceilings_component_stopped(uint32_t component);
