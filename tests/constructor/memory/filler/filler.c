/* Uses its whole pool, for a region whose id has had another server, and for the heap. */
#include <interfaces/chanmgr.h>

#include "../flags.h"

void janus_init(void)
{
    struct janus_region region;
    uint64_t pages = 0;

    CHECK(chanmgr_share(1 << 16, &region) == 0 && janus_region_free(&region) == 0);
    CHECK(shop_share(1 << 16, &region) == 0);
    for (uint64_t step = 256; step; step /= 2) {
        for (; system_map(page_address(pages), step) == 0; pages += step) {
            for (uint64_t page = pages; page < pages + step; page += 3) {
                CHECK(*page_word(page) == 0);
                *page_word(page) = 1;
            }
        }
    }
}
