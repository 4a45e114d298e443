#include "world.h"

#include <string.h>

#include "kernel/memory/page_table.h"
#include "kernel/sync.h"
#include "ledger.h"
#include "tlb_model.h"

struct core core, other_core;
struct core *running;
struct registers registers, other_registers;

static void make_root(struct memory *boot)
{
    struct capability_table *table = capability_table_make(boot, TABLE_SLOTS);
    struct component *root =
        component_make(boot, CONSTRUCTOR_ID, CONSTRUCTOR_KEY, page_table_make(boot, false), table);
    struct thread *thread = thread_make(boot, &core, BOOT_THREAD_ID, root, key_base(root->key));
    const struct memory pool = memory_range(PAGE_BYTES, POOL_PAGES);
    const struct capability granted[] = {
        [CORE] = {.type = CAPABILITY_CORE},
        [TIMER] = {.type = CAPABILITY_TIMER},
        [COUNTERS] = {.type = CAPABILITY_COUNTERS},
        [PORTS] = {.type = CAPABILITY_PORTS},
        [INTERRUPTS] = {.type = CAPABILITY_INTERRUPTS},
        [DEVICE] = {.type = CAPABILITY_DEVICE_MEMORY},
        [ROOT_SPACE] = {CAPABILITY_PAGE_TABLE, .page_table = root->page_table},
        [ROOT_TABLE] = {CAPABILITY_TABLE, .table = table},
        [ROOT] = {CAPABILITY_COMPONENT, .component = root},
        [ROOT_THREAD] = {CAPABILITY_THREAD, .thread = thread},
        [FREE_MEMORY] = {CAPABILITY_MEMORY, .memory.quota = memory_make_common(&pool)},
    };

    memcpy(table->slots, granted, sizeof granted);
    thread_resume(&core, &registers, thread);
    sync_exit(&core, &registers);
    ledger_start(root);
}

static void furnish(bool with_gates)
{
    CHECK(CALL(SYS_MEMORY_CREATE, FREE_MEMORY, MEMORY, MEMORY_PAGES) == 0);
    CHECK(CALL(SYS_MEMORY_CREATE, FREE_MEMORY, UNUSED, UNUSED_PAGES) == 0);
    for (uint64_t i = 0; i < FRAMES; i++)
        CHECK(CALL(SYS_PAGE_TABLE_MAP, ROOT_SPACE, (FRAMES_BASE + i * PAGE_BYTES) | MAP_WRITABLE, 1,
                   MEMORY) == 1);
    CHECK(CALL(SYS_PAGE_TABLE_CREATE, MEMORY, SPACE, with_gates) == 0);
    for (uint64_t i = 0; i < 2; i++) {
        uint64_t table = i ? SERVER_TABLE : CLIENT_TABLE;
        uint64_t component = i ? SERVER : CLIENT;
        uint64_t base = key_base(CLIENT_KEY + i);

        CHECK(CALL(SYS_PAGE_TABLE_EXTEND, MEMORY, SPACE, base, 1) == 0);
        CHECK(CALL(SYS_CAPABILITY_TABLE_CREATE, MEMORY, table, TABLE_SLOTS) == 0);
        CHECK(CALL(SYS_COMPONENT_CREATE, MEMORY, component, CLIENT_ID + i, CLIENT_KEY + i, SPACE,
                   table) > 0);
        CHECK(CALL(SYS_COMPONENT_CONFIGURE, component, base, base, base, base) == 0);
    }
    CHECK(CALL(SYS_ENDPOINT_CREATE, SERVER, ROOT_TABLE, ENDPOINT, 0, FUNCTION) == 0);
    CHECK(CALL(SYS_THREAD_CREATE, MEMORY, THREAD, THREAD_ID, CLIENT, key_base(CLIENT_KEY)) == 0);
}

void world_start(bool with_gates)
{
    struct memory boot = memory_range((1ULL + POOL_PAGES) * PAGE_BYTES, RAM_PAGES - 1 - POOL_PAGES);

    machine = (struct machine){.features = with_gates ? MACHINE_USES_GATES : 0,
                               .frame_limit = FRAME_LIMIT,
                               .apic_frame = APIC_FRAME,
                               .ram_count = 1,
                               .ram = {{PAGE_BYTES, (uint64_t)RAM_PAGES * PAGE_BYTES}}};
    hardware = other_hardware = (struct hardware){0};
    common_memory = (struct common_memory){0};
    tlb_model_reset();
    meanwhile = NULL;
    /* What an earlier owner left. */
    memset(ram + PAGE_BYTES, 0xa5, (size_t)POOL_PAGES * PAGE_BYTES);
    system_domain_init(&boot, (struct id_counts){.components = 64, .threads = 64});
    components_init(&boot);
    threads_init(&boot);
    running = cores[0] = &core;
    cores[1] = &other_core;
    for (core_count = 0; core_count < 2; core_count++) {
        *cores[core_count] = (struct core){
            .cpu.number = core_count, .scb = &scbs[core_count], .apic_id = 4 + 2 * core_count};
        scbs[core_count].core_tag = core_count + 1;
    }
    other_core.is_idle = true;
    make_root(&boot);
    furnish(with_gates);
}

/* The counters move on with every call, so they are left out. */
static const struct {
    const void *start;
    size_t bytes;
} state[] = {
    {ram, (size_t)RAM_PAGES *PAGE_BYTES},
    {&common_memory, sizeof common_memory},
    {&hardware, sizeof hardware},
    {&other_hardware, sizeof other_hardware},
    {&core, offsetof(struct core, counters)},
    {&core.scheduler, sizeof core - offsetof(struct core, scheduler)},
    {&other_core, sizeof other_core},
};

static void *remembered[COUNT(state)];

void world_remember(void)
{
    for (size_t i = 0; i < COUNT(state); i++) {
        if (!remembered[i])
            remembered[i] = malloc(state[i].bytes);
        memcpy(remembered[i], state[i].start, state[i].bytes);
    }
}

bool world_is_unchanged(void)
{
    for (size_t i = 0; i < COUNT(state); i++) {
        if (memcmp(remembered[i], state[i].start, state[i].bytes) != 0)
            return false;
    }
    return true;
}
