#include <interfaces/keeper.h>
#include <string.h>

#include "tests/constructor/files/first_file.h"

long serve_keeper_where(uint64_t *address)
{
    *address = (uintptr_t)first_file();
    return strcmp(first_file(), "the launch code\n") ? -1 : 0;
}
