#include "questions.h"

#include "neighbours.h"

enum {
    HASH_BITS = 12
};

static struct question *by_hash[1 << HASH_BITS];
static struct question *oldest;
static struct question *newest;

/* Where the address's question is linked, or would be. */
static struct question **place_of(struct address address)
{
    struct question **link = &by_hash[address_hash(address, HASH_BITS)];

    while (*link && !address_equal((*link)->address, address))
        link = &(*link)->same_hash;
    return link;
}

void question_open(struct question *question)
{
    question->same_hash = question->newer = NULL;
    question->older = newest;
    *place_of(question->address) = question;
    *(newest ? &newest->newer : &oldest) = question;
    newest = question;
}

void question_close(struct question *question)
{
    *place_of(question->address) = question->same_hash;
    *(question->older ? &question->older->newer : &oldest) = question->newer;
    *(question->newer ? &question->newer->older : &newest) = question->older;
}

struct question *question_find(struct address address)
{
    return *place_of(address);
}

struct question *question_oldest(void)
{
    return oldest;
}
