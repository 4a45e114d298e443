/*
 * Takes the walks in the param `walks`, "ROUTE HOW ...", and prints their results. Before a crash
 * and at the end, several threads take them again without counting, and must find the same.
 */
#include <assert.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../walk.h"

enum {
    MAX_WALKS = 256,
    HELPERS = 2,
};

static struct walk {
    uint64_t route;
    uint32_t how;
    long status;
    uint64_t digest;
} walks[MAX_WALKS];
static size_t walk_count;
static uint32_t own_id;

/* Their calls would be counted too. */
static void let_others_finish(void)
{
    usleep(100000);
}

static void *repeat(void *unused)
{
    for (const struct walk *walk = walks; walk < &walks[walk_count]; walk++) {
        uint64_t digest = 0;
        uint64_t paths = 0;
        long status = take_step(walk->route, walk->how & ~COUNTING, own_id, &digest, &paths);

        assert(status == walk->status && digest == walk->digest);
    }
    return unused;
}

static void repeat_together(void)
{
    pthread_t helpers[HELPERS];

    for (int i = 0; i < HELPERS; i++)
        assert(pthread_create(&helpers[i], NULL, repeat, NULL) == 0);
    repeat(NULL);
    for (int i = 0; i < HELPERS; i++)
        pthread_join(helpers[i], NULL);
    walk_count = 0;
    let_others_finish();
}

int main(void)
{
    own_id = janus_find(janus_self.name);
    for (char *text = getenv("walks"); *text;) {
        struct walk walk = {.route = strtoul(text, &text, 10)};
        uint64_t paths = 0;

        walk.how = strtoul(text, &text, 10);
        if (walk.how & CRASH_AT_END || walk_count == MAX_WALKS)
            repeat_together();
        walk.status = take_step(walk.route, walk.how, own_id, &walk.digest, &paths);
        printf("%ld %lu %lu\n", -walk.status, walk.digest, paths);
        if (walk.how & CRASH_AT_END)
            let_others_finish();
        else
            walks[walk_count++] = walk;
    }
    repeat_together();
    return 0;
}
