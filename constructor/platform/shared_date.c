#include "constructor/platform/shared_date.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/memory/mappings.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

enum {
    DATE_OFFSET = HEAP_AREA + (32ULL << 30),
};

static _Atomic uint64_t *date_at_boot;

long shared_date_open(void)
{
    const struct component *self = &components[CONSTRUCTOR_ID];

    if (!image_first_with(PLAN_GRANTS_CLOCK))
        return 0;
    TRY(memory_map_zeros((struct pages){self, DATE_OFFSET, 1}, NULL));
    date_at_boot = (_Atomic uint64_t *)(self->base + DATE_OFFSET);
    *date_at_boot = janus_self.date_at_boot;
    return 0;
}

bool shared_date_is_open(void)
{
    return date_at_boot;
}

long shared_date_map(const struct component *component, uint64_t offset)
{
    return memory_share((struct pages){component, offset, 1}, &components[CONSTRUCTOR_ID],
                        DATE_OFFSET, 0, component);
}

/* Our wake ends only the blocks that ask for it, and no lock is held meanwhile. */
static void wake_those_who_await_a_date(void)
{
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        for (uint32_t i = 0; i < component->instance.thread_count; i++)
            sched_wake(component->first_thread + i);
    }
}

long serve_system_set_date(uint64_t at_boot)
{
    if (!component_has(calling_component(), PLAN_GRANTS_CLOCK))
        return -EPERM;
    if (at_boot > SYSTEM_LATEST_DATE)
        return -EINVAL;
    *date_at_boot = at_boot;
    wake_those_who_await_a_date();
    return 0;
}
