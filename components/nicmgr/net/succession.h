/* What becomes of a tenant's state when one instance stops and the next starts. */
#pragma once

#include "state/tenants.h"
#include "wire/packet.h"

/*
 * Does a turn's worth of making the tenant serve that instance, a janus_caller value, or 0 for
 * none. Call it until tenant->instance is that.
 */
void succession_step(struct tenant *tenant, uint64_t instance, uint64_t now);

/* Whether it ended so long ago that its ports count as closed. */
bool succession_has_given_up(const struct tenant *tenant);

/* The source of what it starts with other tenants. Strangers in one place each have their own. */
uint32_t succession_calling_address(const struct tenant *tenant);

/* For an address that a rule or a flow vouches for. NULL if nobody has it any more. */
struct tenant *succession_tenant_at(struct address address);

/* Whether a peer's segment may belong to a connection with a stranger who had the place before. */
bool succession_withholds(const struct tenant *tenant, struct conversation with,
                          const struct tcp *segment);
