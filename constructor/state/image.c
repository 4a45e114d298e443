#include "constructor/state/image.h"

#include <errno.h>
#include <interfaces/system.h>
#include <string.h>

const struct boot_info *boot;
const struct plan *plan;

void image_open(void)
{
    uint32_t threads = BOOT_THREAD_ID;
    uint32_t regions = 1; /* so that a zeroed id names nothing */
    uint32_t links = 0;

    boot = (const struct boot_info *)(key_base(CONSTRUCTOR_KEY) + DEVICE_AREA);
    plan = image_at(((const struct payload *)image_at(0))->plan);

    const struct plan_component *entry = image_at(plan->components);
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID) {
        *component = (struct component){.plan = entry,
                                        .name = image_at(entry->name),
                                        .base = key_base(entry->key),
                                        .first_thread = threads,
                                        .first_region = regions,
                                        .first_link = links};
        threads += entry->thread_limit;
        regions += entry->region_limit;
        links += entry->link_count;
        entry++;
    }
}

bool image_is_first_link_to_server(const struct component *client, uint32_t link)
{
    for (uint32_t earlier = link; earlier--;) {
        if (image_server(client, earlier) == image_server(client, link))
            return false;
        lock_pause();
    }
    return true;
}

long serve_system_find(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth)
{
    const uint64_t words[] = {first, second, third, fourth};
    char wanted[sizeof words + 1] = {0};

    memcpy(wanted, words, sizeof words);
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID) {
        size_t i = 0;

        while (wanted[i] && wanted[i] == component->name[i])
            i++;
        if (wanted[i] == component->name[i])
            return component_id(component);
    }
    return -ESRCH;
}
