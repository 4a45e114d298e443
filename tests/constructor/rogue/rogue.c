/* A component that fails the scan, and uses what the scan would have refused. */
#include <interfaces/control.h>
#include <interfaces/cue_a.h>
#include <interfaces/rogue.h>
#include <interfaces/store.h>
#include <janus/self.h>

#include "../orders.h"

static void meddle(void)
{
    static const uint64_t forged_scb[16] = {STAIN, STAIN};

    /* With keys off, wrpkru is an invalid instruction. */
    if (janus_self.machine & MACHINE_USES_GATES)
        __asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
    __asm__ volatile("wrfsbase %0; wrgsbase %0" : : "r"(forged_scb) : "memory");
}

long serve_rogue_act(uint32_t order, uint64_t x)
{
    meddle();
    switch (order) {
    case READ:
        return *(volatile long *)x;
    case WRITE:
        return *(volatile long *)x = 0;
    case JUMP:
        return ((long (*)(void))x)();
    case SPIN: /* until that time */
        while (janus_now() < x)
            meddle();
        return 0;
    case DELEGATE: /* to that client; of the store's functions it has only this one */
        return store_who() < 0 ? -1 : control_delegate(janus_find("store"), x);
    default: {
        long status = cue_a_act(order == READ_THROUGH_SERVER ? READ : order, x, 0, 0);

        meddle();
        return status;
    }
    }
}
