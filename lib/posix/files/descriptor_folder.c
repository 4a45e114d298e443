/* A native component's /dev/fd. */
#include <errno.h>

#include "lib/posix/core/process.h"
#include "store/generated.h"
#include "walk.h"

int posix_number_in(struct name name)
{
    int number = 0;

    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] < '0' || name.bytes[i] > '9' || (i && !number) ||
            number >= INT32_MAX / 10)
            return -1;
        number = number * 10 + name.bytes[i] - '0';
    }
    return number;
}

const char *posix_spell(uint64_t number, char room[POSIX_GENERATED_NAME_BYTES])
{
    char *name = room + POSIX_GENERATED_NAME_BYTES - 1;

    for (*name = '\0'; number || !*name; number /= 10)
        *--name = (char)('0' + number % 10);
    return name;
}

static long look_up_descriptor(struct slot *slot)
{
    const long status = posix_find_open(posix_number_in(slot->name), true, &slot->inode);

    return status == -EBADF ? 0 : status;
}

static bool list_descriptor(const struct inode *folder, uint64_t position, struct listed *listed,
                            char *room)
{
    (void)folder;
    for (uint64_t each = position - POSIX_FIRST_POSITION;
         each < posix_current()->descriptors.capacity; each++) {
        struct stat status;

        if (POSIX_WITH(posix_get_any((int)each), (posix_describe(it, &status), 0)) < 0)
            continue;
        *listed =
            (struct listed){posix_spell(each, room), each + POSIX_FIRST_POSITION, status.st_ino,
                            S_ISDIR(status.st_mode) ? S_IFLNK : status.st_mode};
        return true;
    }
    return false;
}

const struct generator posix_descriptor_folder = {.look_up = look_up_descriptor,
                                                  .list = list_descriptor};
