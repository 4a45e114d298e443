#include "room.h"

#include "lib/posix/core/platform.h"

/* The allocator has the memory of these to give out again, although posix_room may not show it. */
static uint64_t returned_records;

static bool has_room_for_records(struct room room)
{
    return room.left >= posix_reserve_of(room) / (returned_records ? 4 : 2);
}

bool posix_claim_record(void)
{
    struct room room = posix_room();

    if (!has_room_for_records(room)) {
        posix_tidy_room();
        if (!has_room_for_records(room = posix_room()))
            return false;
    }
    if (room.left >= posix_reserve_of(room))
        returned_records = 0;
    else if (returned_records)
        returned_records--;
    return true;
}

void posix_return_record(void)
{
    returned_records++;
}

void *posix_allocate_record(size_t bytes)
{
    return posix_claim_record() ? posix_allocate(bytes) : NULL;
}

void posix_free_record(void *record)
{
    if (record)
        posix_return_record();
    posix_free(record);
}
