#include "upcall_world.h"

#include <string.h>

struct upcall *area;

void place_area(uint64_t address)
{
    components[CLIENT_ID]->upcall_offset =
        address - component_stack(components[CLIENT_ID], THREAD_ID);
}

void run_client(void)
{
    core.events->pending = 0;
    CALL(SYS_DISPATCH, THREAD_ID, key_base(CONSTRUCTOR_KEY));
}

void prepare(void)
{
    DONE(SYS_PAGE_TABLE_MAP, SPACE, CLIENT_BASE | MAP_WRITABLE, 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 1), 1, MEMORY);
    DONE(SYS_PAGE_TABLE_MAP, SPACE, page_at(CLIENT_BASE, 2) | MAP_DEVICE | MAP_WRITABLE, 1, MEMORY,
         DEVICE, page_at(0, DEVICE_FRAME));
    DONE(SYS_PAGE_TABLE_MAP, SPACE, SERVER_BASE | MAP_WRITABLE, 1, MEMORY);
    unsigned char *page = physical_to_kernel(
        *paging_entry(held(SPACE)->page_table, CLIENT_BASE, 1, NULL) & PAGE_ADDRESS);
    memset(page, 0, PAGE_BYTES);
    area = (struct upcall *)(page + AREA % PAGE_BYTES);
    *(uint64_t *)(page + STACK % PAGE_BYTES) = CODE + 1;

    DONE(SYS_ENDPOINT_CREATE, ROOT, ROOT_TABLE, NEW, 0, FUNCTION);
    DONE(SYS_CORE_SET_FAULT_HANDLER, CORE, NEW);
    DONE(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, ENDPOINT);
    DONE(SYS_CORE_SET_SCHEDULER, CORE, ROOT_THREAD, EVENTS);
    DONE(SYS_CAPABILITY_COPY, THREAD, ROOT_TABLE, THREAD_SLOTS + THREAD_ID);
    components[CLIENT_ID]->upcall_entry = ENTRY;
    place_area(AREA);
}

void fill_registers(uint64_t value, uint64_t ip)
{
    for (uint64_t *each = &registers.r15; each <= &registers.rax; each++)
        *each = value;
    registers.rip = ip;
    registers.rsp = STACK;
    registers.rflags = STRANGE_FLAGS;
}

void interrupt(void)
{
    world_interrupt(LINE_TIMER);
    DONE(SYS_THREAD_INTERRUPT, THREAD);
    run_client();
}

void fault_at(uint64_t ip, unsigned vector)
{
    fill_registers(7, ip);
    world_fault(vector, 3);
}

bool has_upcall(uint64_t vector, uint64_t ip)
{
    return core.component == components[CLIENT_ID] && registers.rip == ENTRY &&
           registers.rsp == AREA && registers.rdi == AREA && registers.rflags == FRESH_FLAGS &&
           area->is_full && area->state.vector == vector && area->state.rip == ip;
}

bool is_reported(uint64_t cause, uint64_t ip)
{
    return !components[CLIENT_ID]->live_identity && core.component->id == CONSTRUCTOR_ID &&
           (uint8_t)registers.rdi == cause && registers.r8 == ip;
}
