#include "rules.h"

#include <stdlib.h>

static struct rules *all_rules;

struct rules *rules_create(uint32_t room)
{
    struct rules *rules = malloc(sizeof *rules + room * sizeof *rules->list);

    if (rules) {
        *rules = (struct rules){.next = all_rules};
        all_rules = rules;
    }
    return rules;
}

bool rules_allow(const struct rules *rules, struct address peer, uint16_t port)
{
    unsigned __int128 number = address_number(peer);

    for (uint32_t i = 0; rules && i < rules->count; i++) {
        const struct rule *rule = &rules->list[i];

        if ((!rule->port || rule->port == port) && rule->low <= number && number <= rule->high)
            return true;
    }
    return false;
}

bool rules_of_anyone_allow(struct address peer, uint16_t port)
{
    const struct rules *rules = all_rules;

    while (rules && !rules_allow(rules, peer, port))
        rules = rules->next;
    return rules;
}
