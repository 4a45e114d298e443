/*
 * The kernel's system calls. Arguments are capability slots and numbers, never pointers, in rdi,
 * rsi, rdx, r10, r8 and r9. The result is in rax; a negative one means that nothing was changed.
 * `to` is an empty slot of the caller's, for the new capability.
 */
#pragma once

#include "gates/convention.h"
#include "kernel/abi/boot.h"

enum {
    /* SYS_CALL, SYS_RETURN and SYS_DISPATCH are in gates/convention.h. */
    SYS_ABORT = SYS_DISPATCH + 1,
    SYS_SET_FS_BASE, /* base: for CPUs without wrfsbase */
    SYS_UPCALLS_SET, /* entry or 0, offset: see upcall.h */
    /* Loads the thread's struct upcall, and clears is_full. If is_pending is set and is_held is
       not, it delivers that state again instead. */
    SYS_UPCALL_RESUME,

    SYS_MEMORY_CREATE, /* memory, to, pages: a pool that has so many adjacent pages for good */
    SYS_MEMORY_GIVE,   /* memory, memory, pages: moves that much of the first's quota */
    SYS_MEMORY_FREE,   /* memory -> pages left of its quota */

    SYS_PAGE_TABLE_CREATE, /* memory, to, whether it has gates, a flat one's key or 0 */
    SYS_PAGE_TABLE_EXTEND, /* memory, page table, address, level: lasting nodes down to there */
    SYS_PAGE_TABLE_LINK,   /* child, parent, key: shares the root's entries for that key */
    /* These three start "page table, address | flags, pages", and take one short step -> the pages
       that it has passed. */
    SYS_PAGE_TABLE_MAP, /* ..., memory, the source's page table or device memory, its address */
    SYS_PAGE_TABLE_UNMAP,
    SYS_PAGE_TABLE_PROTECT,
    SYS_PAGE_TABLE_ADDRESS, /* page table, address -> the physical address of the RAM there */
    SYS_PAGE_TABLE_COPY,    /* page table, address, the same for the source, bytes -> bytes done */
    SYS_PAGE_TABLE_WIPE,    /* page table, address: zeroes the writable page there */

    SYS_CAPABILITY_TABLE_CREATE, /* memory, to, slots -> how many of them it still lacks */
    SYS_CAPABILITY_TABLE_GROW,   /* capability table -> the same, after one more step */
    /* The kernel keeps no derivation tree: here, and for components and threads, it trusts the
       holder to have deleted all copies of the capability. */
    SYS_CAPABILITY_TABLE_DESTROY, /* table without a component -> how many pages it still has */
    SYS_CAPABILITY_COPY,          /* from, capability table, slot, flags */
    SYS_CAPABILITY_DELETE,        /* capability table, slot */

    SYS_COMPONENT_CREATE,    /* memory, to, id, key, page table, capability table -> identity */
    SYS_COMPONENT_CONFIGURE, /* component, entry from a gate, from the kernel, for Linux calls,
                                thread 0's stack, flags */
    SYS_COMPONENT_STOP,      /* component, which may have stopped already */
    SYS_COMPONENT_DESTROY,   /* stopped component: frees its id, and empties the slot */
    SYS_ENDPOINT_CREATE,     /* component, then as for a copy, and the function */
    SYS_THREAD_CREATE,       /* memory, to, id, component, ip, core number */
    SYS_THREAD_DISMISS,      /* thread, core: it ends in place of its next interruption */
    SYS_THREAD_DESTROY,      /* ended thread that no scheduler holds: as for a component */

    /* flat page table, memory, pages: moves quota between the two until so many pages are free for
       the space, or as many as can be -> that number */
    SYS_FLAT_SET_ASIDE,
    SYS_FLAT_CLEAR, /* flat page table: a step in freeing all that it has paged -> 0 at the end */

    SYS_CORE_SET_FAULT_HANDLER, /* core, endpoint: for all cores, before any other has started */
    /* core, a thread of the scheduler's, page table, address of the events: for its core.
       Any core but the first starts that thread when it is first notified. */
    SYS_CORE_SET_SCHEDULER,

    /* From here on they do not take the kernel's lock. */
    SYS_CORE_START_SCHEDULER, /* core: preempts the caller in favour of its scheduler's thread */
    /* core, status, ticks, three of port_command() or 0: stops all cores, and after so many ticks
       writes to those ports */
    SYS_CORE_HALT,
    SYS_TIMER_SET,    /* timer, time stamp counter value */
    SYS_TIMER_IDLE,   /* timer: halts the core until an event is pending */
    SYS_TIMER_NOTIFY, /* timer, core number: fires LINE_NOTIFIED there */
    SYS_COUNTER_READ, /* counters, enum counter -> its value on this core */
    /* thread, identity, whether the top frame counts -> whether one of its frames names that one */
    SYS_THREAD_CALLS_FOR,
    SYS_THREAD_INTERRUPT, /* thread of this core: it takes an upcall once it is back at depth 0 */

    /* flat page table, or none for the caller's -> its free pages, with those of that memory */
    SYS_FLAT_FREE,
    /* These act on the caller's own flat space, and start with the number of a root. */
    SYS_FLAT_ADD_ROOT,
    SYS_FLAT_DROP_ROOT, /* one without pages or threads */
    SYS_FLAT_ENTER,     /* for the calling thread, at depth 0 */
    /* These go on "start, end", and take one short step -> the pages that it has passed. */
    SYS_FLAT_FILL,    /* ..., access: zeros, or else its first page, no longer borrowed */
    SYS_FLAT_SHARE,   /* ..., access, the source's root and address */
    SYS_FLAT_PROTECT, /* ..., access */
    SYS_FLAT_UNMAP,
    SYS_FLAT_LOOK,

    SYS_PORT_READ,         /* ports, port, bytes -> value */
    SYS_PORT_WRITE,        /* ports, port, bytes, value */
    SYS_INTERRUPT_ADDRESS, /* interrupts, line -> the MSI address that fires it on this core */
    SYS_INTERRUPT_DATA,    /* interrupts, line -> the MSI data */
    SYS_END,
};

enum kernel_error {
    KERNEL_BAD_CAPABILITY = -0x2001,
    KERNEL_BAD_ARGUMENT = -0x2002,
    KERNEL_OUT_OF_MEMORY = -0x2003,
    KERNEL_IN_USE = -0x2004,
    KERNEL_NOT_MAPPED = -0x2005,
    KERNEL_BUSY = -0x2006, /* another core is at work there */
};

enum {
    /* SYS_DISPATCH did not switch, because events are pending. */
    DISPATCH_EVENTS_FIRST = 1,
    /* These bound the time of one system call, with interrupts off. A step that maps may do less.
     */
    MAX_FRAMES_PER_CALL = 4, /* zeroed */
    MAX_PAGES_PER_CALL = 16,
    MAX_CAPABILITY_SLOTS = THREAD_SLOTS + MAX_THREADS,
};

enum {
    CAPABILITY_TABLE_BYTES = 24, /* before its slots */
};

/* If they are more than one, they must be adjacent pages of its pool's. */
static inline uint64_t capability_table_pages(uint64_t slots)
{
    return pages_for(CAPABILITY_TABLE_BYTES + slots * CAPABILITY_BYTES);
}

/* A page's key is that of its address. Level 1 nodes hold pages; level 4 is the root. */
enum map_flag {
    MAP_WRITABLE = 1 << 0,
    MAP_EXECUTABLE = 1 << 1,
    MAP_NO_ACCESS = 1 << 2,
    MAP_REPLACE = 1 << 3,
    /* The source. With none of these, it is new frames of zeros. */
    MAP_COPY = 1 << 4,
    MAP_SHARE = 2 << 4,
    MAP_DEVICE = 3 << 4,
    MAP_SOURCE = 3 << 4,
    MAP_ADJACENT = 1 << 6,    /* new frames follow those of the pool's last such step */
    MAP_REPEAT = 1 << 7,      /* shares the source's first page over and over */
    MAP_SAME_ACCESS = 1 << 8, /* shares each page with the access that it has at the source */
    MAP_COMBINING = 1 << 9,   /* for device memory: writes may be merged and reordered */
};

enum copy_flag {
    COPY_WITH_GATE = 1 << 0,
    COPY_REPLACE = 1 << 1,
    COPY_SPARE_LIVE = 1 << 2, /* but not an endpoint whose server is alive */
};

enum component_flag {
    COMPONENT_PAST_DEPTH_LIMIT = 1 << 0, /* it can be called at any depth */
    COMPONENT_HOLDS_SYSTEM_KEY = 1 << 1,
};

enum counter {
    COUNTER_SYSTEM_CALLS, /* of any kind, the next three included */
    COUNTER_CALLS,
    COUNTER_RETURNS,
    COUNTER_DISPATCHES,
    COUNTER_INTERRUPTS,
    COUNTER_FAULTS,
    COUNTER_COUNT,
};

/* A write of 1, 2 or 4 bytes to a port, in one word. */
static inline uint64_t port_command(uint16_t port, uint8_t bytes, uint32_t value)
{
    return (uint64_t)value << 32 | (uint64_t)bytes << 16 | port;
}

static inline long kernel_call6(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                uint64_t e, uint64_t f)
{
    register uint64_t r10 __asm__("r10") = d;
    register uint64_t r8 __asm__("r8") = e;
    register uint64_t r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* kernel_call(number, up to six arguments) */
#define kernel_call(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...) kernel_call6(number, a, b, c, d, e, f)
