/*
 * CPU budgets. An account is refilled each period, and unused time does not pile up. A thread that
 * another component waits for may run on into debt, by up to one budget, so that it gets out of a
 * server's lock, and further only to end a short step in the constructor. Later periods pay the
 * debt, so nobody's share grows by it.
 */
#pragma once

#include "../state/state.h"

/* The account that is kept under that thread's id, which need not exist yet. */
struct account *budget_open(uint32_t thread, struct core *core, uint64_t budget, uint64_t period);

/* For a new thread: its component's account on that core, or NULL without a budget. */
struct account *budget_account(struct member *member, struct core *core, uint32_t thread);

/* Starts charging for a context that is about to run. False if the policy must pick again. */
bool budget_admit(struct core *core, struct context *context);

/* Charges what has been used, and makes the next context pass budget_admit. */
void budget_stop_clock(struct core *core);
