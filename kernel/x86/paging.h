/* Four-level page tables. A page table is named by the physical address of its root. */
#pragma once

#include <stdbool.h>

#include "kernel/memory/memory.h"
#include "kernel/x86/layout.h"

enum {
    PAGE_PRESENT = 1 << 0,
    PAGE_WRITABLE = 1 << 1,
    PAGE_USER = 1 << 2,
    PAGE_COMBINING = 1 << 3, /* with the PAT that cpu_load sets */
    PAGE_UNCACHED = 3 << 3,
    /* No TLB has ever held an entry that lacks it. Only a new frame of zeros starts without it. */
    PAGE_ACCESSED = 1 << 5,
    PAGE_LARGE = 1 << 7,
    PAGE_GLOBAL = 1 << 8,
    PAGE_ADDRESS = 0x000ffffffffff000,
    PAGE_NO_EXECUTE = 1ULL << 63,
    PAGE_ACCESS = PAGE_PRESENT | PAGE_WRITABLE | PAGE_NO_EXECUTE,
    PAGE_IS_BORROWED = 1 << 11, /* ignored by the CPU: the frame is not this space's to write */
    /* Of the entry that leads to a node. The CPU ignores both. */
    NODE_IS_LASTING = 1 << 9,
    NODE_IS_SHARED = 1 << 10, /* by several roots */
};

enum {
    NODE_ENTRIES = 512,
    LARGE_PAGE_BYTES = NODE_ENTRIES * PAGE_BYTES,
    ROOT_LEVEL = 4,
    /* Two entries of a root that the kernel's half leaves unused, and that have no flags. */
    ROOT_SERIAL_ENTRY = NODE_ENTRIES - 2, /* above them, a number that no other root gets */
    ROOT_FLAT_ENTRY = NODE_ENTRIES - 3,   /* the physical address of its struct flat, or 0 */
};

/* The parts of the kernel's image, from kernel.ld. */
extern const char image_text[], image_rodata[], image_data[], image_payload[];

/* How far the loader put the image above the address that it was linked for. */
extern uint64_t image_shift;

extern uint64_t kernel_page_table;

static inline uint64_t paging_key(uint64_t key)
{
    return key << 59;
}

static inline bool is_component_key(uint64_t key)
{
    return key >= FIRST_COMPONENT_KEY && key < KEY_COUNT;
}

static inline bool is_component_address(uint64_t address)
{
    return is_component_key(address >> KEY_SHIFT) && address % (1ULL << KEY_SHIFT) < KEY_BYTES;
}

/* sysret and iret to a non-canonical address would fault in ring 0. */
static inline bool is_user_address(uint64_t address)
{
    return address >> KEY_SHIFT < KEY_COUNT;
}

static inline void *physical_to_kernel(uint64_t physical)
{
    return (void *)(DIRECT_MAP + physical);
}

static inline uint64_t kernel_to_physical(const void *object)
{
    return (uint64_t)object - DIRECT_MAP;
}

static inline uint64_t image_to_physical(const void *symbol)
{
    return (uint64_t)symbol - IMAGE_MAP + image_shift;
}

static inline uint64_t *paging_root(uint64_t page_table)
{
    return physical_to_kernel(page_table);
}

/* The first of the root's entries for that key. */
static inline uint64_t *paging_key_entries(uint64_t page_table, uint64_t key)
{
    return &paging_root(page_table)[(key << KEY_SHIFT) / ROOT_ENTRY_BYTES];
}

static inline uint64_t paging_serial(uint64_t page_table)
{
    return paging_root(page_table)[ROOT_SERIAL_ENTRY] / PAGE_BYTES;
}

static inline unsigned paging_index(uint64_t address, unsigned level)
{
    return (address >> (3 + 9 * level)) % NODE_ENTRIES;
}

/* The CPU sets accessed bits, so entries for the same node can differ. */
static inline bool paging_same_node(uint64_t entry, uint64_t other)
{
    return !((entry ^ other) & PAGE_ADDRESS);
}

/* These two know nothing of PCIDs: after boot, use tlb.h. */
static inline void paging_load(uint64_t control3)
{
    __asm__ volatile("mov %0, %%cr3" : : "r"(control3) : "memory");
}

static inline void paging_forget(uint64_t address)
{
    __asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

static inline void zero_pages(void *start, uint64_t pages)
{
    uint64_t words = pages * PAGE_BYTES / sizeof(uint64_t);

    __asm__ volatile("rep stosq" : "+D"(start), "+c"(words) : "a"(0) : "memory");
}

/* By words where it can, since each round of a string instruction counts as an instruction. */
static inline void copy_bytes(void *to, const void *from, uint64_t bytes)
{
    uint64_t count = bytes / sizeof(uint64_t);

    __asm__ volatile("rep movsq; mov %3, %%rcx; rep movsb"
                     : "+&D"(to), "+&S"(from), "+&c"(count)
                     : "r"(bytes % sizeof(uint64_t))
                     : "memory");
}

/* Builds and loads the kernel's own page table. `memory` must lie in the boot mapping. */
void paging_init(struct memory *memory);

/* Adds pages of RAM, or of a device, to the kernel's half of every page table. */
void paging_map_kernel(uint64_t address, uint64_t physical, uint64_t pages, uint64_t attributes,
                       struct memory *memory);

/*
 * Maps any physical range, uncached, in the boot page table and all later ones. It takes
 * no memory. NULL if the range does not exist or there is no room. For boot, and for a panic.
 */
void *paging_window(uint64_t physical, uint64_t bytes);

/* Before other cores start. Its large pages may cover RAM too, the kernel's code included. */
void paging_close_window(void);

/* A page table with only the kernel in it. Takes one page. */
uint64_t paging_make_root(struct memory *memory);

/* The entry for an address at a level, or NULL. Boot gives `memory` for the missing nodes. */
uint64_t *paging_entry(uint64_t page_table, uint64_t address, unsigned level,
                       struct memory *memory);

/*
 * The physical address of the RAM at an address, if its entry has these bits; or else 0. All that
 * the kernel writes to a frame must go by this, with PAGE_WRITABLE: it marks the frame as accessed.
 */
uint64_t paging_find_ram(uint64_t page_table, uint64_t address, uint64_t bits);

void paging_map(uint64_t page_table, uint64_t address, uint64_t physical, uint64_t pages,
                uint64_t attributes, struct memory *memory);
