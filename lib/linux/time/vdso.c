#include "vdso.h"

#include <janus/self.h>
#include <sys/mman.h>

#include "lib/linux/clocks.h"
#include "lib/linux/memory.h"

extern char vdso_image[] __attribute__((visibility("hidden")));
extern struct vdso_facts vdso_own_facts __attribute__((visibility("hidden")));

long clocks_map_vdso(void)
{
    vdso_own_facts = (struct vdso_facts){
        .boot_ticks = janus_self.boot_ticks,
        .tick_length = janus_nanoseconds_in(1ULL << 32),
        .date_at_boot = (const uint64_t *)janus_self.settable_date ?: &janus_self.date_at_boot,
    };
    return space_map_own(vdso_image, PAGE_BYTES, PROT_READ | PROT_EXEC, "[vdso]");
}
