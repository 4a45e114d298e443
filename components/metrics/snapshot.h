/* The system's status. All scrapers share one copy, which each new scrape brings up to date. */
#pragma once

#include "gates/convention.h"
#include "lib/runtime/reports.h"

/* In the order of the NIC manager's struct tenant_counters. */
enum tenant_counter {
    TENANT_RECEIVED,
    TENANT_SENT,
    TENANT_DROPPED_INBOUND,
    TENANT_DROPPED_OUTBOUND,
    TENANT_BUFFERS,
    TENANT_REFUSED,
    TENANT_COUNTERS,
};

struct component_status {
    bool exists;
    bool is_tenant;
    struct component_report report;
    uint64_t counters[TENANT_COUNTERS];
};

extern struct snapshot {
    uint64_t uptime;
    uint64_t frames_received;
    uint64_t frames_sent;
    uint32_t core_count;
    uint32_t id_count;
    uint64_t busy[MAX_CORES];
    struct component_status *components; /* by id */
} snapshot;

void snapshot_take(void);
