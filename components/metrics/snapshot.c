#include "snapshot.h"

#include <interfaces/nic_status.h>
#include <interfaces/system_status.h>
#include <janus/tables.h>

struct snapshot snapshot;

static struct component_status *JANUS_BY_COMPONENT(components);

static void read_component(uint32_t id, struct component_status *status)
{
    status->exists = system_status_component(id, (uintptr_t)&status->report) >= 0;
    status->is_tenant = status->exists;
    for (uint32_t i = 0; i < TENANT_COUNTERS && status->is_tenant; i++)
        status->is_tenant = nic_status_tenant(id, i, &status->counters[i]) >= 0;
}

void snapshot_take(void)
{
    uint32_t core = 0;

    snapshot.components = components;
    snapshot.id_count = janus_self.ids.components;
    for (uint32_t id = 0; id < snapshot.id_count; id++)
        read_component(id, &components[id]);
    while (core < MAX_CORES && system_status_core(core, &snapshot.busy[core]) >= 0)
        core++;
    snapshot.core_count = core;
    nic_status_frames(&snapshot.frames_received, &snapshot.frames_sent);
    snapshot.uptime = janus_now();
}
