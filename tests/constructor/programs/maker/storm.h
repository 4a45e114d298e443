#pragma once

#include <stdint.h>

/*
 * Threads on every core load, create, replace, restart and delete at random, each other's too.
 * Exits unless each answer is one that the interface allows. Nothing is left afterwards.
 */
void storm(long (*load)(void), uint32_t first_id, uint32_t count, long rounds);
