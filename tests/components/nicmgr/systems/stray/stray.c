/*
 * Drives an e1000. The first instance sends a frame from a page of its DMA memory, and crashes. In
 * the second, the same page is part of the heap: it sends from it again, and receives into it.
 */
#include <assert.h>
#include <interfaces/device.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REGISTER(offset) (((volatile uint32_t *)registers)[(offset) / 4])

enum {
    COMMAND = 4,
    MEMORY_AND_BUS_MASTER = 6,
    CACHE_LINE = 0x0c, /* a scratch byte, which outlasts our crash */
    HAS_CRASHED = 0xa5,
    MORE_THAN_ARE_REPORTED = 20,
    PAGE = 4096,
    AREA_PAGES = 128,
    AREA_BYTES = AREA_PAGES * PAGE,
};

enum {
    RESET = 1 << 26,
    RECEIVE_CONTROL = 0x100,
    RECEIVE_EVERYTHING = 1 << 1 | 1 << 3 | 1 << 15,
    TRANSMIT_CONTROL = 0x400,
    TRANSMIT = 1 << 1,
    RECEIVE_RING = 0x2800,
    TRANSMIT_RING = 0x3800,
    RING_LENGTH = 0x8,
    RING_HEAD = 0x10,
    RING_TAIL = 0x18,
    RING_BYTES = 128,
    SEND_AND_REPORT = 1 << 24 | 1 << 27 | 64,
    DONE = 1,
};

struct descriptor {
    uint64_t address;
    uint32_t command;
    uint32_t status;
};

static uint64_t registers;
static uint64_t rings;
static uint64_t rings_on_bus;

/* Gives a ring one descriptor, and waits until the NIC is done with it. */
static void use(uint32_t ring, uint64_t address, uint32_t command)
{
    uint32_t offset = ring == RECEIVE_RING ? 0 : RING_BYTES;
    volatile struct descriptor *descriptor = (void *)(rings + offset);

    *descriptor = (struct descriptor){address, command, 0};
    REGISTER(ring) = rings_on_bus + offset;
    REGISTER(ring + RING_LENGTH) = RING_BYTES;
    REGISTER(ring + RING_HEAD) = 0;
    REGISTER(ring + RING_TAIL) = 1;
    while (!(descriptor->status & DONE))
        usleep(1000);
}

int main(void)
{
    uint32_t scratch = 0;
    uint64_t unused = 0;
    uint64_t area = 0;

    while (getenv("last") && device_next() == 0) {
        assert(device_locate(&scratch) == 0);
        printf("next %x\n", scratch);
    }
    assert(device_config_read(CACHE_LINE, 1, &scratch) == 0);
    assert(device_map_bar(0, &registers, &unused) == 0);
    REGISTER(0) = RESET;
    device_config_write(COMMAND, 2, MEMORY_AND_BUS_MASTER);
    REGISTER(TRANSMIT_CONTROL) = TRANSMIT;
    assert(device_dma_allocate(1, &rings, &rings_on_bus) == 0);

    /* A driver's pool keeps its pages, and gives DMA memory out in order. */
    uint64_t target = rings_on_bus + AREA_BYTES / 2;
    printf("target %#lx\n", target);
    if (scratch != HAS_CRASHED) {
        assert(device_dma_allocate(AREA_PAGES, &area, &unused) == 0 && area);
        memset((void *)area, 'D', AREA_BYTES);
        use(TRANSMIT_RING, target, SEND_AND_REPORT);
        device_config_write(CACHE_LINE, 1, HAS_CRASHED);
        abort();
    }

    /* All that is left of the pool, and so the target too. */
    size_t bytes = 0;
    char *heap = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    while (mprotect(heap + bytes, PAGE, PROT_READ | PROT_WRITE) == 0)
        bytes += PAGE;
    memset(heap, 'H', bytes);
    use(TRANSMIT_RING, target, SEND_AND_REPORT);
    REGISTER(RECEIVE_CONTROL) = RECEIVE_EVERYTHING;
    use(RECEIVE_RING, target, 0);
    for (int i = 0; i < MORE_THAN_ARE_REPORTED; i++)
        use(TRANSMIT_RING, target, SEND_AND_REPORT);
    printf("the heap is %s\n", memchr(heap, 'W', bytes) ? "overwritten" : "intact");
    return 0;
}
