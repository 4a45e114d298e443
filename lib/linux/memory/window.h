/* The library OS's own pages, which show in every space. It keeps a few for reuse. */
#pragma once

#include "reserves.h"

/* So many adjacent pages, or NULL. Unless `zeroed`, they may have any contents. */
void *window_take(uint64_t pages, bool zeroed);
void window_give(void *first);

/* One page of zeros, which has never been used. Neighbours can be discarded together. */
void *window_take_fresh(enum claimant claimant);
void window_discard(void *first, uint64_t pages);

/* Gives back what it keeps. False if that was nothing. */
bool window_trim(void);
