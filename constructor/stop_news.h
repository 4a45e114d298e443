/*
 * Ending the waits of all who wait in a component that has just stopped. Whoever wakes may keep the
 * CPU from the thread that tells them, so they are told by the priorities that they have now.
 */
#pragma once

#include "constructor/state/component.h"

/* In this order. Both pause. */
void stop_news_tell_scheduler(const struct component *stopped);
void stop_news_spread(const struct component *stopped);
