#include "page.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "service.h"
#include "snapshot.h"

enum scope {
    OF_SYSTEM,
    OF_CORE,
    OF_COMPONENT,
    OF_TENANT,
};

/* By Prometheus's rules a name also gives the unit, and whether it is a counter. */
static const struct metric {
    const char *name;
    enum scope scope;
    size_t offset; /* in the snapshot, or in a component's status */
    const char *help;
} metrics[] = {
#define SYSTEM(field) OF_SYSTEM, offsetof(struct snapshot, field)
#define COMPONENT(field) OF_COMPONENT, offsetof(struct component_status, report.field)
#define TENANT(counter) OF_TENANT, offsetof(struct component_status, counters[counter])
    {"uptime_seconds", SYSTEM(uptime), "The time since boot."},
    {"core_busy_seconds_total", OF_CORE, 0, "The time that the core was not idle."},
    {"nic_frames_received_total", SYSTEM(frames_received), "All frames from the NIC."},
    {"nic_frames_sent_total", SYSTEM(frames_sent), "All frames to the NIC."},
    {"component_state", COMPONENT(state), "1 for the state that the component is in."},
    {"component_threads", COMPONENT(threads), "Its own threads."},
    {"component_cpu_seconds_total", COMPONENT(cpu_nanoseconds),
     "The time of its own threads, in any component."},
    {"component_memory_used_bytes", COMPONENT(memory_used), "What is taken of its pool."},
    {"component_memory_limit_bytes", COMPONENT(memory_limit), "Its pool, with its static data."},
    {"component_restarts_total", COMPONENT(restarts), "How often it was loaded again."},
    {"tenant_received_total", TENANT(TENANT_RECEIVED), "Packets for the tenant."},
    {"tenant_sent_total", TENANT(TENANT_SENT), "Packets from the tenant."},
    {"tenant_dropped_inbound_total", TENANT(TENANT_DROPPED_INBOUND),
     "Packets for the tenant that found no room."},
    {"tenant_dropped_outbound_total", TENANT(TENANT_DROPPED_OUTBOUND),
     "Packets from the tenant that were not sent."},
    {"tenant_buffers", TENANT(TENANT_BUFFERS), "The NIC manager's buffers that it holds."},
    {"tenant_refused_total", TENANT(TENANT_REFUSED), "Conversations that it may not start."},
};

static const char *const states[REPORTED_STATES] = {
    [REPORTED_STOPPED] = "stopped",   [REPORTED_WAITING] = "waiting",
    [REPORTED_STARTING] = "starting", [REPORTED_RUNNING] = "running",
    [REPORTED_STOPPING] = "stopping", [REPORTED_RESTARTING] = "restarting",
};

static uint32_t row_count(enum scope scope)
{
    if (scope == OF_SYSTEM)
        return 1;
    return scope == OF_CORE ? snapshot.core_count : snapshot.id_count;
}

static uint64_t word_at(const void *start, size_t offset)
{
    return *(const uint64_t *)((const char *)start + offset);
}

static int write_heading(char *to, const struct metric *metric)
{
    return snprintf(to, PAGE_LEAST_ROOM, "# HELP janus_%s %s\n# TYPE janus_%s %s\n", metric->name,
                    metric->help, metric->name,
                    strstr(metric->name, "_total") ? "counter" : "gauge");
}

static int write_sample(char *to, const struct metric *metric, const char *labels, uint64_t value)
{
    if (!strstr(metric->name, "_seconds"))
        return snprintf(to, PAGE_LEAST_ROOM, "janus_%s%s %" PRIu64 "\n", metric->name, labels,
                        value);
    return snprintf(to, PAGE_LEAST_ROOM, "janus_%s%s %" PRIu64 ".%06" PRIu64 "\n", metric->name,
                    labels, value / SECOND, value % SECOND / 1000);
}

/* A component's name has no character that would need escaping. */
static int write_row(char *to, const struct metric *metric, uint32_t row)
{
    char labels[2 * REPORT_NAME_BYTES + 16];

    if (metric->scope == OF_SYSTEM)
        return write_sample(to, metric, "", word_at(&snapshot, metric->offset));
    if (metric->scope == OF_CORE) {
        (void)snprintf(labels, sizeof labels, "{core=\"%u\"}", row);
        return write_sample(to, metric, labels, snapshot.busy[row]);
    }
    const struct component_status *status = &snapshot.components[row];
    const uint64_t value = word_at(status, metric->offset);

    if (!(metric->scope == OF_TENANT ? status->is_tenant : status->exists))
        return 0;
    if (metric->offset == offsetof(struct component_status, report.state)) {
        (void)snprintf(labels, sizeof labels, "{component=\"%s\",state=\"%s\"}",
                       status->report.name, states[value]);
        return write_sample(to, metric, labels, 1);
    }
    (void)snprintf(labels, sizeof labels, "{component=\"%s\"}", status->report.name);
    return write_sample(to, metric, labels, value);
}

size_t page_write(struct page_place *place, char *to, size_t room)
{
    size_t length = 0;

    while (place->metric < sizeof metrics / sizeof *metrics && room - length >= PAGE_LEAST_ROOM) {
        const struct metric *metric = &metrics[place->metric];

        length += place->row ? write_row(to + length, metric, place->row - 1)
                             : write_heading(to + length, metric);
        if (place->row++ >= row_count(metric->scope))
            *place = (struct page_place){place->metric + 1, 0};
    }
    return length;
}
