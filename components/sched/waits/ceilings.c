#include "ceilings.h"

#include "inheritance.h"

__typeof__(*ceilings_given) *JANUS_BY_THREAD(ceilings_given);

void ceilings_add_thread(const struct thread *thread)
{
    for (int i = 0; i < CEILING_GIVERS; i++)
        ceilings_given[thread->id][i].priorities = 0;
}

__attribute__((noinline)) void ceilings_update(struct thread *thread)
{
    uint64_t all = 0;

    for (struct ceilings *each = ceilings_given[thread->id];
         each < ceilings_given[thread->id] + CEILING_GIVERS; each++) {
        const struct member *giver = &members[janus_component_id(each->giver)];

        if (giver->has_stopped || giver->identity != each->giver)
            each->priorities = 0;
        all |= each->priorities;
    }
    inheritance_set_ceiling(thread, all ? urgency_of(63 - __builtin_clzll(all), JANUS_FOREVER)
                                        : NO_URGENCY);
    inheritance_refresh(thread);
}
