#include "kernel/memory.h"

#include "kernel/capability.h"
#include "kernel/syscall.h"
#include "kernel/x86/paging.h"

void *memory_take_unzeroed(struct memory *memory, uint64_t pages)
{
    memory->end -= pages;
    return physical_to_kernel(memory_address(memory, memory->end));
}

void *memory_take_object(struct memory *memory, uint64_t pages)
{
    void *object = memory_take_unzeroed(memory, pages);

    zero_pages(object, pages);
    return object;
}

uint64_t memory_take_frames(struct memory *memory, uint64_t pages)
{
    uint64_t first = memory->frames;

    zero_pages(physical_to_kernel(memory_address(memory, first)), pages);
    memory->frames += pages;
    return first;
}

long retype_check(const struct request *request, uint64_t pages, struct retype *retype)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);

    retype->to = request_capability(request, 1, CAPABILITY_EMPTY);
    if (!memory || !retype->to)
        return KERNEL_BAD_CAPABILITY;
    retype->memory = &memory->memory;
    return pages <= memory_free_pages(retype->memory) ? 0 : KERNEL_OUT_OF_MEMORY;
}

long sys_memory_split(const struct request *request)
{
    uint64_t pages = request->arguments[2];
    struct retype retype;
    long error = retype_check(request, pages, &retype);

    if (error)
        return error;
    struct memory *memory = retype.memory;
    if (memory->end != memory->pages)
        return KERNEL_IN_USE;
    memory->end = memory->pages -= pages;
    *retype.to =
        (struct capability){.type = CAPABILITY_MEMORY,
                            .memory = memory_range(memory_address(memory, memory->end), pages)};
    return 0;
}

long sys_memory_join(const struct request *request)
{
    struct capability *empty = request_capability(request, 0, CAPABILITY_EMPTY);
    struct capability *lower = request_capability(request, 0, CAPABILITY_MEMORY);
    struct capability *upper = request_capability(request, 1, CAPABILITY_MEMORY);

    if (!(empty || lower) || !upper || lower == upper)
        return KERNEL_BAD_CAPABILITY;
    if (memory_free_pages(&upper->memory) != upper->memory.pages ||
        (lower && lower->memory.end != lower->memory.pages))
        return KERNEL_IN_USE;
    if (lower && memory_address(&lower->memory, lower->memory.pages) != upper->memory.base)
        return KERNEL_BAD_ARGUMENT;

    if (lower)
        lower->memory.end = lower->memory.pages += upper->memory.pages;
    else
        *empty = *upper;
    upper->type = CAPABILITY_EMPTY;
    return 0;
}

long sys_memory_reclaim(const struct request *request)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);

    if (!memory)
        return KERNEL_BAD_CAPABILITY;
    memory->memory = memory_range(memory->memory.base, memory->memory.pages);
    return 0;
}

long sys_memory_frames(const struct request *request)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);
    uint64_t pages = request->arguments[1];

    if (!memory)
        return KERNEL_BAD_CAPABILITY;
    if (pages > MAX_FRAMES_PER_CALL)
        return KERNEL_BAD_ARGUMENT;
    if (pages > memory_free_pages(&memory->memory))
        return KERNEL_OUT_OF_MEMORY;
    return (long)memory_take_frames(&memory->memory, pages);
}

long sys_memory_free(const struct request *request)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);

    return memory ? (long)memory_free_pages(&memory->memory) : KERNEL_BAD_CAPABILITY;
}

long sys_memory_address(const struct request *request)
{
    struct capability *memory = request_capability(request, 0, CAPABILITY_MEMORY);

    return memory ? (long)memory->memory.base : KERNEL_BAD_CAPABILITY;
}
