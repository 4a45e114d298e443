/* Its static data reaches into its heap area, where it may make any page writable. */
#include <interfaces/system.h>
#include <janus/tables.h>
#include <stdio.h>

#include "kernel/abi/layout.h"
#include "tests/lib/libc/check.h"

static struct {
    char bytes[HEAP_AREA / ID_COUNT_UNIT];
} * JANUS_BY_COMPONENT(table);

int main(void)
{
    const uintptr_t date = (uintptr_t)janus_self.settable_date;
    const uintptr_t elsewhere = janus_self.base + HEAP_AREA_END - PAGE_BYTES;

    CHECK((uintptr_t)&table[janus_self.ids.components] > janus_self.base + HEAP_AREA);
    CHECK(*janus_self.settable_date > 0);
    CHECK(system_protect(date, 1, SYSTEM_ACCESS_READ_AND_WRITE) < 0);
    CHECK(system_alias(elsewhere, date, 1, SYSTEM_ACCESS_READ_AND_WRITE) < 0);
    puts("refused");
}
