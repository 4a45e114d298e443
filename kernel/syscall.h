/* The system calls that act on capabilities. Each validates first, then acts without failing. */
#pragma once

#include "kernel/core.h"

struct request {
    struct core *core;
    uint64_t arguments[6];
    uint64_t number;
    struct capability *subject; /* the one that the call's row in kernel/syscall.c asks for */
};

/* The caller's capability in the slot that an argument names; NULL unless it has that type. */
static inline struct capability *request_capability(const struct request *request, int argument,
                                                    enum capability_type type)
{
    return capability_find(request->core->component->table, request->arguments[argument], type);
}

struct retype {
    struct memory *memory;
    struct capability *to;
};

/* For a request that starts "memory, to": checks the second, and that so many pages are free. */
long retype_check(const struct request *request, uint64_t pages, struct retype *retype);

typedef long system_call(const struct request *request);

system_call sys_memory_create, sys_memory_give, sys_memory_free;
system_call sys_page_table_create, sys_page_table_extend, sys_page_table_link, sys_page_table_map,
    sys_page_table_change, sys_page_table_address, sys_page_table_copy, sys_page_table_wipe;
system_call sys_capability_table_create, sys_capability_table_grow, sys_capability_table_destroy,
    sys_capability_copy, sys_capability_delete;
system_call sys_component_create, sys_component_configure, sys_component_stop, sys_endpoint_create;
system_call sys_component_destroy;
system_call sys_thread_create, sys_thread_calls_for, sys_thread_dismiss, sys_thread_destroy;
system_call sys_upcalls_set, sys_thread_interrupt;
system_call sys_core_set_fault_handler, sys_core_set_scheduler, sys_core_halt;
system_call sys_timer_set, sys_timer_idle, sys_timer_notify, sys_counter_read;
system_call sys_flat, sys_flat_free;
system_call sys_port, sys_interrupt;

/* Called by the entry code, which resumes user mode with whatever the registers then hold. */
void syscall_handle(struct registers *registers);
