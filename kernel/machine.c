#include "kernel/machine.h"

struct machine machine;

bool machine_is_device_memory(uint64_t frame, uint64_t pages)
{
    if (frame >= machine.frame_limit || pages > machine.frame_limit - frame)
        return false;
    if (machine.apic_frame >= frame && machine.apic_frame < frame + pages)
        return false;
    for (unsigned i = 0; i < machine.ram_count; i++) {
        if (frame * PAGE_BYTES < machine.ram[i].end &&
            machine.ram[i].start < (frame + pages) * PAGE_BYTES)
            return false;
    }
    return true;
}
