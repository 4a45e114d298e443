#include "machine.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#undef MAP_EXECUTABLE /* the kernel has a flag of that name */

#include "constructor/memory/mappings.h"
#include "constructor/programs/programs.h"

enum {
    SENDER_KEY = 4,
    SENDER_OFFSET = HEAP_AREA,
};

struct component *components;
const struct boot_info *boot;
const struct plan *plan;
const uint64_t neighbours[2] = {((uint64_t)SENDER_KEY << KEY_SHIFT) - PAGE_BYTES,
                                ((uint64_t)SENDER_KEY << KEY_SHIFT) + KEY_BYTES};
uint64_t machine_pages_mapped;
uint64_t machine_pages_left = 1024;
void (*machine_in_pause)(void);

static struct component sender = {.name = "sender", .base = (uint64_t)SENDER_KEY << KEY_SHIFT};
static uint64_t sender_bytes;

void *read_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");

    assert(file && fseek(file, 0, SEEK_END) == 0);
    *bytes = ftell(file);
    char *content = malloc(*bytes);
    assert(fseek(file, 0, SEEK_SET) == 0 && fread(content, 1, *bytes, file) == *bytes);
    assert(fclose(file) == 0);
    return content;
}

static void map(uint64_t address, uint64_t bytes, int access)
{
    assert(mmap((void *)address, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                -1, 0) == (void *)address);
}

const struct plan_template *machine_open(const char *image, const char *template)
{
    static struct boot_info info;
    size_t bytes = 0;
    static const char *content;
    const struct payload *payload = (const void *)(content = read_file(image, &bytes));
    const struct plan_template *found = NULL;

    while (payload->magic != PAYLOAD_MAGIC)
        payload = (const void *)((const char *)payload + PAGE_BYTES);
    info.payload = (uint64_t)payload;
    boot = &info;
    plan = image_at(payload->plan);
    janus_self.ids = payload->ids;
    janus_self.base = key_base(CONSTRUCTOR_KEY);
    components = calloc(payload->ids.components, sizeof *components);
    FOR_EACH_COMPONENT (each, CONSTRUCTOR_ID) {
        each->plan =
            (const struct plan_component *)image_at(plan->components) + component_id(each) - 1;
        each->template = image_at(each->plan->template);
        each->base = key_base(each->plan->key);
        if (image_text_equals(each->template->name, template)) {
            found = each->template;
            programs_reserve(each);
        }
    }
    map(neighbours[0], PAGE_BYTES, PROT_READ);
    map(neighbours[1] - PAGE_BYTES, 2ULL * PAGE_BYTES, PROT_READ);
    return found;
}

const struct component *machine_sender(void)
{
    return &sender;
}

char *machine_give_sender(const void *content, size_t bytes)
{
    if (pages_for(bytes) * PAGE_BYTES != sender_bytes) {
        munmap((void *)(sender.base + SENDER_OFFSET), sender_bytes);
        sender_bytes = pages_for(bytes) * PAGE_BYTES;
        map(sender.base + SENDER_OFFSET, sender_bytes, PROT_READ | PROT_WRITE);
    }
    return memcpy((char *)(sender.base + SENDER_OFFSET + sender_bytes - bytes), content, bytes);
}

void lock_pause(void)
{
    if (machine_in_pause)
        machine_in_pause();
}

static void *start_of(struct pages pages)
{
    assert(pages.offset % REGION_STRIDE + pages.count * PAGE_BYTES <= REGION_STRIDE);
    return (void *)(pages.component->base + pages.offset);
}

long memory_reserve_strides(const struct component *target, uint64_t offset, uint64_t bytes)
{
    return target && offset && bytes ? 0 : -1;
}

long memory_map_zeros(struct pages pages, const struct component *payer)
{
    (void)payer;
    const uint64_t start = (uint64_t)start_of(pages);

    if (pages.count > machine_pages_left)
        return KERNEL_OUT_OF_MEMORY;
    map(start, pages.count * PAGE_BYTES, PROT_READ | PROT_WRITE);
    machine_pages_mapped += pages.count;
    return 0;
}

void memory_protect(struct pages pages, unsigned flags)
{
    assert(flags == 0 && mprotect(start_of(pages), pages.count * PAGE_BYTES, PROT_READ) == 0);
}

void memory_unmap(struct pages pages)
{
    if (msync(start_of(pages), PAGE_BYTES, MS_ASYNC) == 0)
        machine_pages_mapped -= pages.count;
    assert(munmap(start_of(pages), pages.count * PAGE_BYTES) == 0);
}

static bool lies_in(uint64_t address, uint64_t bytes, uint64_t start, uint64_t size)
{
    return address - start <= size && bytes <= size - (address - start);
}

/* Like the kernel, it reads whatever the page table has, a neighbour's pages too. */
long memory_copy(const struct component *to, uint64_t to_offset, const struct component *from,
                 uint64_t from_offset, uint64_t bytes)
{
    const uint64_t source = from->base + from_offset;

    if (bytes && !lies_in(source, bytes, sender.base + SENDER_OFFSET, sender_bytes) &&
        !lies_in(source, bytes, neighbours[0], PAGE_BYTES) &&
        !lies_in(source, bytes, neighbours[1] - PAGE_BYTES, 2ULL * PAGE_BYTES))
        return KERNEL_NOT_MAPPED;
    memcpy((void *)(to->base + to_offset), (const void *)source, bytes);
    lock_pause();
    return 0;
}
