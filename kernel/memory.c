#include "kernel/memory.h"

#include "kernel/capability.h"
#include "kernel/syscall.h"
#include "kernel/x86/paging.h"

struct memory memory_take_range(struct memory *memory, uint64_t pages)
{
    memory->end -= pages;
    return (struct memory){.base = memory->base + memory->end * PAGE_BYTES, .end = pages};
}

void *memory_take_object(struct memory *memory, uint64_t pages)
{
    void *object = physical_to_kernel(memory_take_range(memory, pages).base);

    zero_pages(object, pages);
    return object;
}

uint64_t memory_take_frames(struct memory *memory, uint64_t pages)
{
    uint64_t first = memory->frames;

    zero_pages(physical_to_kernel(memory->base + first * PAGE_BYTES), pages);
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
    *retype.to = (struct capability){.type = CAPABILITY_MEMORY,
                                     .memory = memory_take_range(retype.memory, pages)};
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
