/*
 * A borrower could keep pages for ever, by leaving replies unread or values half sent. Those who
 * are owed the pages overdraw at first. Past a limit, the borrower loses those connections.
 */
#pragma once

#include "state/clients.h"
#include "store/shares.h"

void recall_pages(struct client *caller);

/* For the end of a call that may have stored items, when the caller holds no lock. */
static inline void recall_if_overdrawn(struct client *caller)
{
    if (unlikely(shares.is_overdrawn))
        recall_pages(caller);
}
