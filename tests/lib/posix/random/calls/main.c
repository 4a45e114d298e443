/*
 * Takes seeded random steps, and prints a digest of each seed's trace. It reads `topics`, `first`
 * and `count` from the environment. With `steps`, a list of numbers, it takes only those and prints
 * the trace itself.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "steps.h"

enum {
    STEPS = 120,
};

#define EVENT_KINDS (PIPES | COUNTERS | TIMERS | SETS)
#define BASIC_STEPS descriptor_steps, transfer_steps
#define SOCKET_STEPS                                                                               \
    BASIC_STEPS, readiness_steps, socket_steps, message_steps, option_steps, flood_steps

static const struct topic {
    const char *name;
    unsigned kinds;
    void (*provide)(void);
    const struct action *tables[12];
} TOPICS[] = {
    {"events", EVENT_KINDS, make_event_source, {BASIC_STEPS, event_steps, readiness_steps}},
    {"names", FILES | FOLDERS, NULL, {name_steps}},
    {"files", FILES, open_file, {BASIC_STEPS, content_steps, seal_steps}},
    {"mappings", FILES | OTHERS, open_file, {transfer_steps, content_steps, mapping_steps}},
    {"unix", UNIX_SOCKETS, make_sockets, {SOCKET_STEPS}},
    {"tcp", TCP_SOCKETS, make_sockets, {SOCKET_STEPS}},
    {"udp", UDP_SOCKETS, make_sockets, {SOCKET_STEPS}},
    {"mixed", ANY, make_sockets, {SOCKET_STEPS, event_steps, name_steps, content_steps}},
};

unsigned topic_kinds;

static void take_step(const struct topic *topic)
{
    const struct action *chosen = NULL;
    long total = 0;

    if (topic->provide && only(topic->kinds & ~SETS) < 0 && !one_in(4)) {
        topic->provide();
        return;
    }
    for (const struct action *const *table = topic->tables; *table; table++)
        for (const struct action *each = *table; each->take; each++)
            if (below(total += each->weight) < each->weight)
                chosen = each;
    if (chosen)
        chosen->take();
}

static void run_seed(const struct topic *topic, const bool is_taken[STEPS])
{
    bool has_tree = topic->kinds & FILES;

    step = -1;
    forget_news();
    system_begin();
    if (has_tree)
        plant_tree();
    for (step = 0; step < STEPS; step++) {
        if (!is_taken[step])
            continue;
        start_choices();
        begin_line(step);
        take_step(topic);
        gather_news();
    }
    system_end();
    begin_line(STEPS);
    unmap_all();
    QUIETLY(close_range, FIRST_DESCRIPTOR, ~0U);
    memset(kinds, 0, sizeof kinds);
    if (has_tree)
        fell_tree();
}

static void run_topic(const struct topic *topic, long first, long count, char *steps)
{
    bool is_taken[STEPS];

    memset(is_taken, !steps, sizeof is_taken);
    for (char *rest = steps; rest && *rest;)
        is_taken[strtoul(rest, &rest, 10) % STEPS] = true;
    topic_kinds = topic->kinds;
    for (seed = first; seed < first + count; seed++) {
        start_trace(steps);
        run_seed(topic, is_taken);
        printf("%sseed %s %ld %lx\n", steps ? "\n" : "", topic->name, seed, trace_digest());
    }
}

int main(void)
{
    char *topics = getenv("topics"), *first = getenv("first"), *count = getenv("count");

    if (!topics || !first || !count)
        return 2;
    for (const struct topic *each = TOPICS; each < TOPICS + COUNT_OF(TOPICS); each++)
        for (char *rest = first; *rest && strstr(topics, each->name);)
            run_topic(each, strtol(rest, &rest, 10), strtol(count, NULL, 10), getenv("steps"));
    return 0;
}
