#include "constructor/update.h"

#include <errno.h>
#include <interfaces/sched.h>

#include "constructor/build/threads.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/memory/stacks.h"
#include "constructor/platform/device/bell.h"
#include "constructor/programs/programs.h"
#include "constructor/replacement.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

enum {
    STACK_PAGES = 2,
};

__attribute__((used)) struct update_mailbox update_mailbox;

static struct pages staged;

/* The composer leaves it free. */
static uint32_t door_thread(void)
{
    return threads_id_limit();
}

long update_start(void)
{
    const struct component *self = &components[CONSTRUCTOR_ID];
    const char *value = option_value(boot->found.options, "update");

    if (!value || !option_equals(value, "qemu"))
        return 0;
    TRY(stacks_reserve(self, door_thread(), 1));
    TRY(pool_grow(self, stacks_pages(self, STACK_PAGES)));
    return threads_start_own(door_thread(), STACK_PAGES, 0) < 0 ? KERNEL_OUT_OF_MEMORY : 0;
}

static long stage(struct update_mailbox *mail)
{
    if (mail->argument > REGION_STRIDE / PAGE_BYTES)
        return -EFBIG;
    staged = (struct pages){&components[CONSTRUCTOR_ID], PROGRAMS_STAGE, mail->argument};
    mail->result = janus_self.base + PROGRAMS_STAGE;
    return memory_map_zeros(staged, NULL) < 0 ? -ENOMEM : 0;
}

static long load(const struct component *component, struct update_mailbox *mail)
{
    long handle = programs_reserve(component) < 0
                      ? refuse(&mail->refusal, -ENOMEM, "the machine has no memory left")
                      : programs_load(component->template, &mail->description,
                                      &components[CONSTRUCTOR_ID], &mail->refusal);

    memory_unmap(staged);
    if (handle >= 0)
        mail->result = program_number(programs_find(handle, 0));
    return handle;
}

static long replace(struct component *component, struct update_mailbox *mail)
{
    const struct bound_program *program = programs_find(mail->argument, 0);

    /* When that one starts is for a controller to say. */
    mail->result =
        component->state != COMPONENT_GONE || component_has(component, PLAN_STARTS_AT_BOOT);
    if (!mail->result) {
        replacement_put_by(component, program);
        return 0;
    }
    const long status =
        replacement_run(component, program, janus_now() + mail->patience, mail->probation);
    const uint64_t deadline = janus_now() + mail->patience;

    /* So that the earlier program serves again by the time that the user reads of the failure. */
    while (status < 0 && lifecycle_is_on_its_way(component) &&
           lifecycle_await_change(component, deadline) >= 0)
        continue;
    return status;
}

/* Without a pause, in which it could restart. This ends only the blocks that ask for our wakes. */
static long wake(const struct component *component, uint64_t flag)
{
    static const uint32_t set = 1;

    if (component->state != COMPONENT_STARTING && component->state != COMPONENT_READY)
        return -ESRCH;
    if (flag)
        kernel_call(SYS_PAGE_TABLE_COPY, component->page_table, component->base + flag,
                    BOOT_SLOT_PAGE_TABLE, (uint64_t)&set, sizeof set);
    for (uint32_t i = 0; i < component->instance.thread_count; i++)
        sched_wake(component->first_thread + i);
    return 0;
}

/* The host can change any byte of the machine, so its requests are taken as they come. */
static long answer(struct update_mailbox *mail)
{
    struct component *component = &components[mail->component];

    if (mail->request == UPDATE_STAGE)
        return stage(mail);
    if (mail->request == UPDATE_LOAD)
        return load(component, mail);
    if (mail->request == UPDATE_REPLACE)
        return replace(component, mail);
    if (mail->request == UPDATE_WAKE)
        return wake(component, mail->argument);
    programs_close(mail->argument);
    return 0;
}

void update_serve(void)
{
    struct update_mailbox *mail = &update_mailbox;

    if (janus_thread() != door_thread())
        return;
    bell_open();
    mail->is_open = true;
    for (;;) {
        sched_set_priority(janus_thread(), SCHED_HIGHEST_PRIORITY);
        bell_await();
        if (__atomic_load_n(&mail->request, __ATOMIC_ACQUIRE) == UPDATE_NONE)
            continue;
        /* Like a restart, this delays only those whom the component itself could delay. */
        if (mail->request != UPDATE_WAKE)
            sched_set_priority(janus_thread(), components[mail->component].template->priority);
        lock_for_request();
        mail->status = unlock_with(answer(mail));
        __atomic_store_n(&mail->request, UPDATE_NONE, __ATOMIC_RELEASE);
        bell_ring();
    }
}
