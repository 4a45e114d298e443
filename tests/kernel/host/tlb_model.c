#include "tlb_model.h"

#include <string.h>

#include "world.h"

enum {
    MOST_ENTRIES = 256,
    PCID_BITS = 0xfff,
    KEEPS_ENTRIES = 1ULL << 63,
};

static struct tlb {
    uint64_t control3;
    unsigned count;
    struct cached {
        uint64_t pcid, address, entry;
    } entries[MOST_ENTRIES];
} tlbs[2];

uint64_t tlb_model_hits;
void (*tlb_model_before_load)(void);

void tlb_model_reset(void)
{
    memset(tlbs, 0, sizeof tlbs);
}

/* Both reach only the loaded PCID. */
static void drop(uint64_t address, bool is_any_address)
{
    struct tlb *tlb = &tlbs[running->cpu.number];

    for (unsigned i = tlb->count; i--;) {
        if (tlb->entries[i].pcid == (tlb->control3 & PCID_BITS) &&
            (is_any_address || tlb->entries[i].address == address))
            tlb->entries[i] = tlb->entries[--tlb->count];
    }
}

void tlb_model_load(uint64_t control3)
{
    CHECK(machine_has(MACHINE_USES_PCID) || !(control3 & ~PAGE_ADDRESS));
    tlbs[running->cpu.number].control3 = control3;
    if (!(control3 & KEEPS_ENTRIES))
        drop(0, true);
}

void tlb_model_forget(uint64_t address)
{
    drop(address, false);
}

uint64_t tlb_model_translate(uint64_t address)
{
    struct tlb *tlb = &tlbs[running->cpu.number];
    const uint64_t pcid = tlb->control3 & PCID_BITS;

    for (unsigned i = 0; i < tlb->count; i++) {
        if (tlb->entries[i].pcid == pcid && tlb->entries[i].address == address)
            return tlb_model_hits++, tlb->entries[i].entry;
    }
    const uint64_t *entry = paging_entry(tlb->control3 & PAGE_ADDRESS, address, 1, NULL);
    if (!entry || !*entry)
        return 0;
    CHECK(tlb->count < MOST_ENTRIES);
    tlb->entries[tlb->count++] = (struct cached){pcid, address, *entry};
    return *entry;
}
