#include <errno.h>
#include <interfaces/system.h>

long janus_find(const char *name)
{
    uint64_t words[4] = {0};

    for (size_t i = 0; name[i]; i++) {
        if (i == sizeof words)
            return -ESRCH;
        ((char *)words)[i] = name[i];
    }
    return system_find(words[0], words[1], words[2], words[3]);
}
