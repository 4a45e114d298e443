#include "neighbours.h"

static struct neighbour table[1 << NEIGHBOUR_SET_BITS][NEIGHBOUR_WAYS];

static struct neighbour *set_of(struct address address)
{
    return table[address_hash(address, NEIGHBOUR_SET_BITS)];
}

struct neighbour *neighbour_find(struct address address)
{
    struct neighbour *set = set_of(address);

    for (int way = 0; way < NEIGHBOUR_WAYS; way++) {
        if (address_equal(set[way].address, address))
            return &set[way];
    }
    return NULL;
}

struct neighbour *neighbour_make_room(struct address address)
{
    struct neighbour *set = set_of(address);
    struct neighbour *oldest = set;

    for (int way = 1; way < NEIGHBOUR_WAYS; way++) {
        if (set[way].check_at < oldest->check_at)
            oldest = &set[way];
    }
    return oldest;
}
