/* The machine's secret, from which each instance of a component gets a seed of its own. */
#pragma once

#include <janus/self.h>

/* At boot. False if the machine offers nothing that differs from one run to the next. */
bool entropy_gather(void);

/* Needs the lock. */
void entropy_seed(struct janus_self *self);
