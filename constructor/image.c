#include "constructor/image.h"

const struct boot_info *boot;
const struct plan *plan;

struct component components[MAX_COMPONENTS];
struct janus_lock resource_lock;

void image_open(void)
{
    boot = (const struct boot_info *)(key_base(CONSTRUCTOR_KEY) + DEVICE_AREA);
    plan = image_at(((const struct payload *)image_at(0))->plan);

    const struct plan_component *entry = image_at(plan->components);
    FOR_EACH_COMPONENT (component, CONSTRUCTOR_ID) {
        component->plan = entry;
        component->name = image_at(entry->name);
        component->base = key_base(entry->key);
        entry++;
    }
}
