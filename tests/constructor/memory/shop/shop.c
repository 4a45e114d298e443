#include <semaphore.h>
#include <stdatomic.h>

#include "../flags.h"

static _Atomic uint64_t flags[FLAG_COUNT];
static _Atomic uint64_t replacements;
static volatile uint64_t *kept;
static uint64_t kept_bytes;
static sem_t released;
static atomic_bool is_staring;

void janus_init(void)
{
    CHECK(system_map(page_address(0), 1) == 0 && sem_init(&released, 0, 0) == 0);
}

void janus_client_gone(uint64_t client)
{
    (void)client;
}

long serve_shop_read(uint32_t region, uint64_t offset, uint64_t *value)
{
    const uint64_t *word = janus_region_bytes(region, offset, sizeof *word);

    *value = word ? *word : 0;
    return word ? 0 : -ENOENT;
}

long serve_shop_keep(uint32_t region, uint64_t bytes)
{
    kept = janus_region_bytes(region, 0, kept_bytes = bytes);
    return kept ? 0 : -ENOENT;
}

long serve_shop_sweep(uint64_t value)
{
    for (uint64_t i = 0; i < kept_bytes / sizeof *kept; i += PAGE_BYTES / sizeof *kept) {
        const uint64_t found = kept[i];

        if (found && found != value)
            return -EILSEQ;
        kept[i] = value;
    }
    return 0;
}

long serve_shop_describe(uint32_t region, uint64_t note)
{
    uint64_t owner = 0;
    uint64_t bytes = 0;

    return system_region_describe(region, janus_self.base + note, &owner, &bytes);
}

long serve_shop_linger(void)
{
    flags[HAS_ENTERED]++;
    while (!flags[MAY_LEAVE])
        sched_block(janus_now() + MS);
    flags[MAY_LEAVE]--;
    flags[HAS_ENTERED]--;
    return 0;
}

long serve_shop_await(void)
{
    return sem_wait(&released);
}

long serve_shop_release(void)
{
    return sem_post(&released);
}

long serve_shop_flag(uint32_t index, uint64_t add, uint64_t *value)
{
    *value = atomic_fetch_add(&flags[index], add) + add;
    return 0;
}

/* The page is not there for a moment, so the starer looks away, without leaving its page table. */
long serve_shop_stare(uint64_t *value)
{
    const uint64_t before = replacements;

    *value = *page_word(0);
    is_staring = true;
    while (replacements == before)
        __builtin_ia32_pause();
    *value = *page_word(0);
    return 0;
}

long serve_shop_replace(uint64_t value)
{
    while (!atomic_exchange(&is_staring, false))
        sched_block(janus_now() + MS);
    /* Made first, so that it is another frame. */
    CHECK(system_map(page_address(1), 1) == 0);
    *page_word(1) = value;
    CHECK(system_unmap(page_address(0), 1) == 0);
    CHECK(system_move(page_address(1), page_address(0), 1) == 0);
    replacements++;
    return 0;
}
