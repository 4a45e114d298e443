#include "budget.h"

#include "../state/core_queue.h"
#include "../state/timeouts.h"
#include "../waits/lock_queues.h"
#include "backlog.h"

/* By the id of the component's first thread on that core. */
static struct account *JANUS_BY_THREAD(accounts);

/* Equals no context's account, so that each is looked at. */
static const struct account overrunning;

struct account *budget_open(uint32_t thread, struct core *core, uint64_t budget, uint64_t period)
{
    struct account *account = &accounts[thread];

    /* A thread id stays with one place in the plan, where no new instance gets a fresh budget. */
    if (account->core != core)
        *account = (struct account){.budget = (int64_t)budget,
                                    .period = period,
                                    .left = (int64_t)budget,
                                    .period_end = janus_now() + period,
                                    .core = core};
    return account;
}

struct account *budget_account(struct member *member, struct core *core, uint32_t thread)
{
    struct account *account = member->accounts;

    while (account && account->core != core)
        account = account->next;
    if (account || !member->budget)
        return account;
    account = budget_open(thread, core, member->budget, member->period);
    account->next = member->accounts;
    return member->accounts = account;
}

static void catch_up(struct account *account, uint64_t now)
{
    if (now < account->period_end)
        return;
    uint64_t periods = (now - account->period_end) / account->period + 1;

    account->period_end += periods * account->period;
    account->left += (int64_t)periods * account->budget;
    if (account->left > account->budget)
        account->left = account->budget;
}

static void charge(struct core *core, uint64_t now)
{
    if (core->charged)
        core->charged->left -= (int64_t)(now - core->charged_since);
    core->charged = NULL;
    core->cleared = NULL;
}

void budget_stop_clock(struct core *core)
{
    if (core->charged)
        charge(core, janus_now());
}

static bool is_sharer(const struct thread *thread)
{
    return thread->payer != janus_component_id(thread->home);
}

/*
 * The component's threads can leave the sharer nothing for ever: by turns, at a lent priority or in
 * debt. So in its second period without, it gets a budget in advance. Returns what it may use now.
 */
static int64_t sharers_allowance(struct account *account)
{
    const bool has_waited = account->sharer_missed && account->sharer_missed != account->period_end;

    if (has_waited && account->left <= 0) {
        account->advance_ends = account->period_end;
        account->advance_floor = account->left - account->budget;
    }
    if (has_waited)
        account->sharer_missed = 0;
    if (account->advance_ends == account->period_end && account->left > account->advance_floor)
        return account->left - account->advance_floor;
    return account->left;
}

/* The one that has used the budget up comes back last, or it would have every period to itself. */
static void hold(struct core *core, struct context *context)
{
    const bool has_had_turn = context->holder == core->running && !context->runnable.is_fifo;

    if (!has_had_turn && is_sharer(context->holder))
        context->account->sharer_missed = context->account->period_end;
    core_dequeue(core, context);
    context->place = CONTEXT_HELD;
    timeout_file(context->holder, context->account->period_end + has_had_turn);
    core_ensure_timer(core, context->account->period_end + has_had_turn);
}

__attribute__((noinline)) bool budget_admit(struct core *core, struct context *context)
{
    struct account *account = context->account;
    uint64_t now = janus_now();

    charge(core, now);
    if (!account)
        return true;
    if (context == &core->clerk) {
        backlog_run_clerk(core);
        return false;
    }
    catch_up(account, now);
    int64_t allowed = is_sharer(context->holder) ? sharers_allowance(account) : account->left;
    /* Debt is for getting out of a lock, not into one. */
    if (allowed <= 0 && context->holder->lock_queue && locks_stand_aside(context->holder))
        return false;
    if (allowed <= 0 && context->holder->is_awaited)
        allowed += account->budget;
    /* Its debt may have gone on another lock. It comes here again as it releases this one. */
    if (allowed <= 0 && context->holder->is_awaited && locks_is_amid_brief_step(context->holder))
        allowed = account->budget;
    if (allowed <= 0) {
        hold(core, context);
        return false;
    }
    core->charged = account;
    core->charged_since = now;
    core->cleared = account->left > 0 ? account : &overrunning;
    core_ensure_timer(core, lesser(now + allowed, account->period_end));
    return true;
}
