/* On the host, a table of <janus/tables.h> has room for the largest system's ids. */
#include "lib/include/janus/self.h"

#include <stdlib.h>

__attribute__((weak)) struct janus_self janus_self = {
    .ids = {MAX_COMPONENTS, MAX_THREADS, MAX_REGIONS, MAX_THREADS, MAX_COMPONENTS, MAX_THREADS}};

extern uintptr_t tables[] __asm__("__start_janus_tables") __attribute__((weak));
extern uintptr_t tables_end[] __asm__("__stop_janus_tables") __attribute__((weak));

__attribute__((constructor(101))) static void place_tables(void)
{
    for (uintptr_t *table = tables; table != tables_end; table++) {
        uintptr_t block = (uintptr_t)calloc(1, *table / ID_KINDS * MAX_THREADS + ID_COUNT_UNIT);

        *table = (block + ID_COUNT_UNIT - 1) / ID_COUNT_UNIT * ID_COUNT_UNIT;
    }
}
