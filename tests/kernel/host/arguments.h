#pragma once

#include <stdint.h>

/* Mostly of the kinds that the call wants from the active component, and otherwise boundaries. */
void choose_arguments(uint64_t *dice, uint64_t number, uint64_t arguments[6]);
