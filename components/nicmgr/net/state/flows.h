/*
 * Who has reached each tenant, and so may be answered. TCP connections that are open have a pool of
 * their own. All else is loose: strangers can make such flows at will, and a tenant that has its
 * share forgets its own oldest. A flow goes for another tenant's sake only once it is long idle.
 */
#pragma once

#include "../wire/packet.h"
#include "../wire/platform.h"

enum {
    LOOSE_FLOWS = 32768,
    OPEN_FLOWS = 49152,
    MOST_RESERVED_FLOWS = 64,
};

/* How long an idle flow is safe from those who are short of room. */
#define LOOSE_SAFE_TIME (120 * SECOND)
#define OPEN_SAFE_TIME (SECOND * 60 * 60 * 24 * 5)

/* Before any other call. False if there is no memory. */
bool flows_divide(uint32_t tenants);

/* How much memory that takes. */
size_t flows_bytes(uint32_t tenants);

/*
 * The tenant is being handed a packet; `segment` is NULL for UDP. Returns how many peers it is sure
 * to keep now, so that one batch need not make it forget that same batch.
 */
uint32_t flows_note(uint16_t component, struct conversation with, const struct tcp *segment,
                    uint64_t now);

bool flows_include(uint16_t component, struct conversation with);

/* Whether the tenant may send that as an answer. If so, it counts as sent. */
bool flows_answer(uint16_t component, struct conversation with, const struct tcp *segment,
                  uint32_t segment_bytes, uint64_t now);

/* Takes one open connection for closing, and gives the tenant's next number. False if it has none.
 */
bool flows_close_one(uint16_t component, struct conversation *with, uint32_t *sequence,
                     uint64_t now);

/* Forgets a turn's worth of them. Returns whether none is left. */
bool flows_forget_some(uint16_t component);
