#include "budget.h"

#include "core.h"

/* By the id of the component's first thread on that core. */
static struct account accounts[MAX_THREADS];

/* Equals no context's account, so that each is looked at. */
static const struct account overrunning;

struct account *budget_account(struct member *member, struct core *core, uint32_t thread)
{
    struct account *account = member->accounts;

    while (account && account->core != core)
        account = account->next;
    if (account || !member->budget)
        return account;
    accounts[thread] = (struct account){.budget = (int64_t)member->budget,
                                        .period = member->period,
                                        .left = (int64_t)member->budget,
                                        .period_end = janus_now() + member->period,
                                        .core = core,
                                        .next = member->accounts};
    return member->accounts = &accounts[thread];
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

static void hold(struct core *core, struct context *context)
{
    struct account *account = context->account;

    core_dequeue(core, context);
    if (!account->held.first) {
        heap_add(&core->refills, &account->refill, account->period_end);
        core_ensure_timer(core, account->period_end);
    }
    heap_add(&account->held, &context->held, 0);
    context->place = CONTEXT_HELD;
}

__attribute__((noinline)) void budget_let_go(struct context *context)
{
    struct account *account = context->account;

    heap_remove(&account->held, &context->held);
    if (!account->held.first)
        heap_remove(&account->core->refills, &account->refill);
}

__attribute__((noinline)) bool budget_admit(struct core *core, struct context *context)
{
    struct account *account = context->account;
    uint64_t now = janus_now();

    charge(core, now);
    if (!account)
        return true;
    catch_up(account, now);
    int64_t allowed = account->left;
    if (allowed <= 0 && context->holder->is_awaited)
        allowed += account->budget;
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

void budget_refill(struct core *core, uint64_t now)
{
    while (heap_least_key(&core->refills) <= now) {
        const struct account *account = CONTAINER_OF(core->refills.first, struct account, refill);
        struct context *context = CONTAINER_OF(account->held.first, struct context, held);

        core_dequeue(core, context);
        core_enqueue(core, context);
    }
}
