/* Linked only into programs that have a file system. */
#include "lib/posix/files/archive.h"
#include "services.h"

const struct archive_mounts *janus_mounts(void)
{
    uint64_t address = 0;

    system_mounts(&address);
    return (const void *)address;
}
