#include "kernel/memory/memory.h"

#include "kernel/objects/capability.h"
#include "kernel/syscall.h"
#include "kernel/ticket_lock.h"
#include "kernel/x86/paging.h"

struct common_memory common_memory;

/* For the lists and counts. It is held for one page at a time. */
static struct ticket_lock lock;

uint32_t memory_make_common(const struct memory *range)
{
    const uint32_t records = pages_for(memory_adjacent_pages(range) * sizeof(struct page_record));
    const uint32_t pages = memory_adjacent_pages(range) - records;

    /* A record means nothing until its page is taken, so none needs clearing. */
    common_memory.banks[common_memory.bank_count++] = (struct bank){
        range->low + records, pages, pages, physical_to_kernel((uint64_t)range->low * PAGE_BYTES)};
    return pages;
}

struct page_record *memory_record(uint64_t physical)
{
    const struct bank *end = &common_memory.banks[common_memory.bank_count];

    for (const struct bank *bank = common_memory.banks; bank < end; bank++) {
        if (physical / PAGE_BYTES - bank->start < bank->pages)
            return &bank->records[physical / PAGE_BYTES - bank->start];
    }
    return NULL;
}

/* The first of so many adjacent pages that have never been taken, or 0. */
static uint32_t take_fresh(uint64_t pages)
{
    for (uint32_t i = 0; i < common_memory.bank_count; i++) {
        struct bank *bank = &common_memory.banks[i];

        if (bank->fresh >= pages)
            return bank->start + bank->pages - (bank->fresh -= pages) - pages;
    }
    return 0;
}

static uint32_t take_listed(uint32_t *list)
{
    const uint32_t frame = *list;

    *list = memory_record((uint64_t)frame * PAGE_BYTES)->references;
    return frame;
}

/* `is_blank` says which kind is wanted, and then whether it is known to be that. */
static uint32_t take_any(struct memory *memory, bool *is_blank)
{
    const bool wants_blank = *is_blank;

    *is_blank = false;
    if (memory->list)
        return take_listed(&memory->list);
    if (memory_adjacent_pages(memory))
        return --memory->high;
    *is_blank = common_memory.lists[wants_blank] ? wants_blank : !wants_blank;
    if (common_memory.lists[*is_blank])
        return take_listed(&common_memory.lists[*is_blank]);
    *is_blank = false;
    return take_fresh(1);
}

static void *take(struct memory *memory, uint64_t pages, bool is_adjacent, bool zeroes)
{
    bool is_blank = zeroes && !is_adjacent;

    ticket_lock(&lock);
    const uint64_t frame =
        is_adjacent ? (memory->low += pages) - pages : take_any(memory, &is_blank);
    memory->used += pages;
    ticket_unlock(&lock);

    struct page_record *record = memory_record(frame * PAGE_BYTES);
    for (uint64_t i = 0; record && i < pages; i++)
        record[i] = (struct page_record){memory, 1};
    memory->overwritten += !(zeroes && is_blank);
    if (zeroes && !is_blank)
        zero_pages(physical_to_kernel(frame * PAGE_BYTES), pages);
    return physical_to_kernel(frame * PAGE_BYTES);
}

void *memory_take_adjacent(struct memory *memory)
{
    return take(memory, 1, true, true);
}

void *memory_take_unzeroed(struct memory *memory, uint64_t pages)
{
    return take(memory, pages, pages > 1, false);
}

void *memory_take_object(struct memory *memory, uint64_t pages)
{
    return take(memory, pages, pages > 1, true);
}

void memory_hold(uint64_t physical)
{
    struct page_record *record = memory_record(physical);

    if (record)
        record->references++;
}

void memory_release_as(uint64_t physical, bool is_blank)
{
    struct page_record *record = memory_record(physical);
    const uint32_t frame = physical / PAGE_BYTES;

    if (!record || --record->references)
        return;
    struct memory *payer = record->payer;
    uint32_t *list = frame - payer->start < payer->end - payer->start
                         ? &payer->list
                         : &common_memory.lists[is_blank];

    ticket_lock(&lock);
    *record = (struct page_record){NULL, *list};
    *list = frame;
    if (--payer->used == 0) {
        payer->low = payer->start;
        payer->high = payer->end;
        payer->list = 0;
    }
    ticket_unlock(&lock);
}

long retype_check(const struct request *request, uint64_t pages, struct retype *retype)
{
    retype->memory = &request->subject->memory;
    retype->to = request_capability(request, 1, CAPABILITY_EMPTY);
    if (!retype->to)
        return KERNEL_BAD_CAPABILITY;
    return pages <= memory_free_pages(retype->memory) ? 0 : KERNEL_OUT_OF_MEMORY;
}

uint64_t memory_spare_pages(const struct memory *memory)
{
    const uint32_t own = memory->end - memory->start;

    return memory_free_pages(memory) - smaller(memory_free_pages(memory), own);
}

long sys_memory_create(const struct request *request)
{
    const uint64_t pages = request->arguments[2];
    struct retype retype;
    long error = retype_check(request, 0, &retype);

    if (error)
        return error;
    ticket_lock(&lock);
    const uint64_t start = pages <= memory_spare_pages(retype.memory) ? take_fresh(pages) : 0;
    ticket_unlock(&lock);
    if (!start)
        return KERNEL_OUT_OF_MEMORY;
    retype.memory->quota -= pages;
    *retype.to = (struct capability){.type = CAPABILITY_MEMORY,
                                     .memory = memory_range(start * PAGE_BYTES, pages)};
    return 0;
}

long sys_memory_give(const struct request *request)
{
    struct capability *from = request->subject;
    struct capability *to = request_capability(request, 1, CAPABILITY_MEMORY);
    const uint64_t pages = request->arguments[2];

    if (!to)
        return KERNEL_BAD_CAPABILITY;
    if (pages > memory_spare_pages(&from->memory))
        return KERNEL_OUT_OF_MEMORY;
    from->memory.quota -= pages;
    to->memory.quota += pages;
    return 0;
}

long sys_memory_free(const struct request *request)
{
    return (long)memory_free_pages(&request->subject->memory);
}
