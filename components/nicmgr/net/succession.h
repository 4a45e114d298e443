/* What becomes of a tenant's state when one instance stops and the next starts. */
#pragma once

#include "state/tenants.h"

/*
 * Does a turn's worth of making the tenant serve that instance, a janus_caller value, or 0 for
 * none. Call it until tenant->instance is that.
 */
void succession_step(struct tenant *tenant, uint64_t instance, uint64_t now);
