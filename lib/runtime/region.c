/* Shared regions. Each lies at the same offset in both components, so an id finds it. */
#include <errno.h>
#include <interfaces/system.h>
#include <janus/tables.h>

#pragma weak janus_trim

struct known_region {
    _Atomic uint64_t owner;
    _Atomic uint64_t size;
};

/* What the constructor has said about the regions that clients passed to this server. */
static struct known_region *JANUS_BY_REGION(known);

static char *region_base(uint32_t region)
{
    return (char *)(janus_self.base + REGION_AREA + (uint64_t)region * REGION_STRIDE);
}

long janus_share(const struct janus_import *import, size_t size, struct janus_region *region)
{
    uint32_t id = 0;
    long status = system_region_create(import->slot, size, &id);

    if (status == -ENOMEM && janus_trim) {
        janus_trim();
        status = system_region_create(import->slot, size, &id);
    }
    if (status >= 0)
        *region = (struct janus_region){id, region_base(id), size};
    return status;
}

long janus_region_free(struct janus_region *region)
{
    long status = system_region_free(region->id);

    if (status >= 0)
        *region = (struct janus_region){0};
    return status;
}

static inline void *bytes_within(uint32_t region, uint64_t offset, uint64_t length)
{
    uint64_t size = known[region].size;

    return offset <= size && length <= size - offset ? region_base(region) + offset : NULL;
}

/* Only the caller's own regions outlast its call, so only an answer about those stays true.
   If it frees one meanwhile, the addresses still lead to a page of its own. */
static __attribute__((noinline)) void *ask_first(uint32_t region, uint64_t offset, uint64_t length,
                                                 uint64_t caller)
{
    uint64_t owner = 0;
    uint64_t bytes = 0;

    if (system_region_describe(region, (uintptr_t)&known[region].owner, &owner, &bytes) < 0 ||
        owner != caller)
        return NULL;
    known[region].size = bytes;
    known[region].owner = owner;
    return bytes_within(region, offset, length);
}

void *janus_region_bytes(uint32_t region, uint64_t offset, uint64_t length)
{
    uint64_t caller = janus_context()->caller;

    if (region >= janus_self.ids.regions || !caller)
        return NULL;
    return known[region].owner == caller ? bytes_within(region, offset, length)
                                         : ask_first(region, offset, length, caller);
}
