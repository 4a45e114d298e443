#include "ledger.h"

#include <string.h>

#include "world.h"

static struct {
    bool is_frame[RAM_PAGES];
    bool was_used[RAM_PAGES];
    uint64_t spaces[POOL_PAGES];
    const struct capability_table *tables[POOL_PAGES];
    size_t space_count;
    size_t table_count;
} ledger;

void ledger_start(const struct component *root)
{
    memset(&ledger, 0, sizeof ledger);
    ledger.spaces[ledger.space_count++] = root->page_table;
    ledger.tables[ledger.table_count++] = root->table;
}

static void mark(bool *marks, const struct memory *memory, uint64_t first, uint64_t count, bool as)
{
    memset(marks + memory->base / PAGE_BYTES + first, as, count);
}

void ledger_note(uint64_t number, const uint64_t arguments[6], const struct capability *slots,
                 uint64_t result)
{
    static const char zeros[MAX_FRAMES_PER_CALL * PAGE_BYTES];

    if (number == SYS_MEMORY_FRAMES) {
        const struct memory *memory = &slots[arguments[0]].memory;

        CHECK(memcmp(ram + memory_address(memory, result), zeros, arguments[1] * PAGE_BYTES) == 0);
        /* Their holder may fill them with anything: an object among them would not survive. */
        memset(ram + memory_address(memory, result), 0x5a, arguments[1] * PAGE_BYTES);
        mark(ledger.is_frame, memory, result, arguments[1], true);
    } else if (number == SYS_MEMORY_RECLAIM) {
        const struct memory *memory = &slots[arguments[0]].memory;

        mark(ledger.is_frame, memory, 0, memory->pages, false);
    } else if (number == SYS_PAGE_TABLE_MAP && slots[arguments[2]].type == CAPABILITY_MEMORY) {
        mark(ledger.was_used, &slots[arguments[2]].memory, arguments[3], arguments[4], true);
    } else if (number == SYS_CORE_SET_SCHEDULER) {
        mark(ledger.was_used, &slots[arguments[2]].memory, arguments[3], 1, true);
        slots[arguments[1]].thread->core->events->pending = 0;
    } else if (number == SYS_PAGE_TABLE_CREATE) {
        ledger.spaces[ledger.space_count++] = slots[arguments[1]].page_table;
    } else if (number == SYS_CAPABILITY_TABLE_CREATE) {
        ledger.tables[ledger.table_count++] = slots[arguments[1]].table;
    }
}

static void check_page(uint64_t entry, uint64_t key)
{
    uint64_t frame = (entry & PAGE_ADDRESS) / PAGE_BYTES;

    CHECK((entry >> 59 & 15) == key);
    CHECK(!(entry & PAGE_WRITABLE) || entry & PAGE_NO_EXECUTE);
    if (frame > 0 && frame < RAM_PAGES)
        CHECK(ledger.is_frame[frame]);
    else
        CHECK(entry & PAGE_NO_EXECUTE && frame != APIC_FRAME && frame < FRAME_LIMIT);
}

static void check_node(uint64_t entry, int level, uint64_t key)
{
    const uint64_t *node = physical_to_kernel(entry & PAGE_ADDRESS);

    CHECK(!ledger.is_frame[(entry & PAGE_ADDRESS) / PAGE_BYTES]);
    for (int i = 0; i < NODE_ENTRIES; i++) {
        if (node[i] && level == 1)
            check_page(node[i], key);
        else if (node[i])
            check_node(node[i], level - 1, key);
    }
}

static void check_space(uint64_t space)
{
    for (uint64_t index = 1; index < NODE_ENTRIES; index++) {
        if (index == ROOT_SERIAL_ENTRY) {
            CHECK(!(paging_root(space)[index] & PAGE_PRESENT));
        } else if (paging_root(space)[index]) {
            CHECK(index / 16 >= 2 && index / 16 < 16 && index % 16 < 12);
            check_node(paging_root(space)[index], ROOT_LEVEL - 1, index / 16);
        }
    }
}

static void check_gates(const struct component *client)
{
    for (uint64_t slot = 0; client->gate_table && slot < GATE_SLOTS; slot++) {
        const struct gate_entry *gate = &client->gate_table[slot];
        const struct capability *capability = &client->table->slots[slot];
        const struct component *server = components[(uint32_t)gate->server];

        /* The entry for a destroyed server may stay, since its identity never comes back. */
        if (!gate->server || !component_exists(gate->server))
            continue;
        CHECK(slot < client->table->size && capability->type == CAPABILITY_ENDPOINT);
        CHECK(capability->endpoint.server == gate->server);
        CHECK(capability->endpoint.function == gate->function);
        if (server->live_identity) {
            uint64_t node = paging_root(server->page_table)[server->key * 16L];

            CHECK(server->gate_table && server->key != client->key);
            CHECK(node && node == paging_root(client->page_table)[server->key * 16L]);
        }
    }
}

static void check_memory(const struct memory *memory, bool owned[RAM_PAGES])
{
    CHECK(memory->frames <= memory->end && memory->end <= memory->pages);
    for (uint64_t i = 0; i < memory->pages; i++) {
        uint64_t page = memory->base / PAGE_BYTES + i;

        CHECK(page > 0 && page <= POOL_PAGES && !owned[page]);
        CHECK(ledger.is_frame[page] == (i < memory->frames));
        owned[page] = true;
    }
}

static void check_thread(const struct thread *thread)
{
    if (!thread->dcb->core_tag)
        return;
    const struct capability *capability =
        &thread->core->scheduler->table->slots[THREAD_SLOTS + thread->id];
    CHECK(capability->type == CAPABILITY_THREAD && capability->thread == thread);
}

void ledger_check(void)
{
    bool owned[RAM_PAGES] = {0};

    for (size_t i = 0; i < ledger.space_count; i++)
        check_space(ledger.spaces[i]);
    for (size_t i = 0; i < ledger.table_count; i++) {
        const struct capability_table *table = ledger.tables[i];

        if (table->owner)
            check_gates(table->owner);
        for (uint64_t slot = 0; slot < table->size; slot++) {
            if (table->slots[slot].type == CAPABILITY_MEMORY)
                check_memory(&table->slots[slot].memory, owned);
            if (table->slots[slot].type == CAPABILITY_THREAD)
                check_thread(table->slots[slot].thread);
        }
    }
}

bool ledger_has_copy(const struct capability *capability)
{
    for (size_t i = 0; i < ledger.table_count; i++) {
        for (uint64_t slot = 0; slot < ledger.tables[i]->size; slot++) {
            const struct capability *other = &ledger.tables[i]->slots[slot];

            if (other != capability && other->type == capability->type &&
                other->thread == capability->thread)
                return true;
        }
    }
    return false;
}

bool ledger_is_in_use(const struct memory *memory)
{
    return memory->end != memory->pages ||
           memchr(ledger.was_used + memory->base / PAGE_BYTES, true, memory->pages);
}
