/* Taking memory and threads, up to the limits. */
#include <errno.h>
#include <interfaces/store.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdlib.h>

#include "puppet.h"

long share(size_t bytes)
{
    struct janus_region region;
    long status = store_share(bytes, &region);

    if (status < 0)
        return status;
    return stain(region.base, region.size) ? -EILSEQ : (long)region.id;
}

/* Straight from the constructor, so that libc's own zeroing hides nothing. */
long stain_pool(void)
{
    uint64_t start = janus_self.base + HEAP_AREA + (1UL << 30);
    long pages = 0;
    long status;

    while ((status = system_map(start + pages * PAGE_BYTES, 1)) == 0)
        pages++;
    if (status != -ENOMEM)
        return status;
    return stain((uint64_t *)start, pages * PAGE_BYTES) ? -EILSEQ : pages;
}

long use_up_heap(void)
{
    static void *volatile block;
    long bytes = 0;

    while ((block = malloc(PAGE_BYTES)))
        bytes += PAGE_BYTES;
    return errno == ENOMEM ? bytes : -errno;
}

static void *rest(void *unused)
{
    sleep_for(3600ULL * SECOND);
    return unused;
}

long make_threads(long most)
{
    pthread_t thread;

    for (long made = 0; made < most; made++) {
        int error = pthread_create(&thread, NULL, rest, NULL);

        if (error)
            return error == EAGAIN ? made : -error;
    }
    return most;
}
