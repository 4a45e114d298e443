#include "questions.h"

#include "neighbours.h"

enum {
    HASH_BITS = 12
};

static struct resolution *by_hash[1 << HASH_BITS];
static struct resolution *oldest;
static struct resolution *newest;

/* Where the address's question is linked, or would be. */
static struct resolution **place_of(uint32_t address)
{
    struct resolution **link = &by_hash[address_hash(address, HASH_BITS)];

    while (*link && (*link)->address != address)
        link = &(*link)->same_hash;
    return link;
}

void question_open(struct resolution *question)
{
    question->same_hash = question->newer = NULL;
    question->older = newest;
    *place_of(question->address) = question;
    *(newest ? &newest->newer : &oldest) = question;
    newest = question;
}

void question_close(struct resolution *question)
{
    *place_of(question->address) = question->same_hash;
    *(question->older ? &question->older->newer : &oldest) = question->newer;
    *(question->newer ? &question->newer->older : &newest) = question->older;
}

struct resolution *question_find(uint32_t address)
{
    return *place_of(address);
}

struct resolution *question_oldest(void)
{
    return oldest;
}
