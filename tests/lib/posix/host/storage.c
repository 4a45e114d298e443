/* The file system's platform on the host. Nothing is mapped here. */
#include <stdlib.h>

#include "host.h"
#include "lib/posix/core/platform.h"
#include "lib/posix/files/archive.h"
#include "lib/posix/files/pages.h"
#include "lib/posix/files/store/room.h"

long host_pages, host_page_limit = 16384;
const struct archive_mounts *host_mounts = &(const struct archive_mounts){0};

const struct archive_mounts *janus_mounts(void)
{
    return host_mounts;
}

/* The reserve lies beyond the limit. */
struct room posix_room(void)
{
    const uint64_t reserve = posix_reserve_of((struct room){UINT64_MAX, 0});

    return (struct room){host_page_limit * POSIX_PAGE_BYTES + reserve,
                         (host_page_limit - host_pages) * POSIX_PAGE_BYTES + reserve};
}

void posix_tidy_room(void)
{
}

void *posix_allocate_page(void)
{
    void *page = host_pages < host_page_limit ? posix_allocate(POSIX_PAGE_BYTES) : NULL;

    host_pages += page != NULL;
    return page;
}

void posix_free_pages(char *first, uint64_t count)
{
    host_pages -= (long)count;
    while (count--)
        posix_free(first + count * POSIX_PAGE_BYTES);
}

long posix_pages_changed(struct inode *file, uint64_t first, uint64_t count)
{
    (void)file, (void)first, (void)count;
    abort();
}

bool posix_pages_are_writable(struct inode *file)
{
    (void)file;
    abort();
}
