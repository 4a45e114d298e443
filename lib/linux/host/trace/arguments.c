#include "arguments.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>
#include <time.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/description.h"

enum {
    SHOWN_BYTES = 48,
    SHOWN_PATH_BYTES = 200,
    SHOWN_WORDS = 12,
};

static void add_quoted(struct line *line, const char *bytes, size_t count, bool is_cut)
{
    static const char special[] = "\n\t\r\"\\", escapes[] = "ntr\"\\";

    line_add(line, "\"");
    for (size_t i = 0; i < count; i++) {
        const char *found = memchr(special, bytes[i], sizeof special - 1);

        if (found)
            line_add(line, "\\%c", escapes[found - special]);
        else if (bytes[i] >= ' ' && bytes[i] <= '~')
            line_add(line, "%c", bytes[i]);
        else
            line_add(line, "\\x%02x", (uint8_t)bytes[i]);
    }
    line_add(line, is_cut ? "\"..." : "\"");
}

/* Those that return false have added nothing, since they cannot read the argument. */

static bool add_bytes(struct line *line, const char *callers, size_t count)
{
    char bytes[SHOWN_BYTES];
    const size_t shown = MIN(count, sizeof bytes);

    if (posix_copy_in(bytes, callers, shown) < 0)
        return false;
    add_quoted(line, bytes, shown, shown < count);
    return true;
}

static bool add_string(struct line *line, const char *callers, size_t most)
{
    char text[SHOWN_PATH_BYTES];
    size_t length = 0;

    for (; length < most; length++) {
        if (posix_copy_in(&text[length], callers + length, 1) < 0)
            return false;
        if (!text[length])
            break;
    }
    add_quoted(line, text, length, length == most);
    return true;
}

static bool add_words(struct line *line, char *const *callers)
{
    char *word = NULL;

    if (posix_copy_in(&word, callers, sizeof word) < 0)
        return false;
    line_add(line, "[");
    for (int i = 1; word && i <= SHOWN_WORDS && add_string(line, word, SHOWN_BYTES); i++) {
        if (posix_copy_in(&word, callers + i, sizeof word) < 0)
            break;
        if (word)
            line_add(line, ", ");
    }
    line_add(line, word ? "...]" : "]");
    return true;
}

static bool add_address(struct line *line, const void *callers, uint32_t bytes)
{
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    } address = {.local = {0}};
    const uint8_t *four = (const uint8_t *)&address.four.sin_addr;
    const char *path = address.local.sun_path;

    if (posix_copy_in(&address, callers, MIN(bytes, sizeof address.local)) < 0)
        return false;
    switch (address.local.sun_family) {
    case AF_INET:
        line_add(line, "%d.%d.%d.%d:%d", four[0], four[1], four[2], four[3],
                 __builtin_bswap16(address.four.sin_port));
        return true;
    case AF_INET6:
        for (int i = 0; i < 8; i++)
            line_add(line, "%c%x", i ? ':' : '[',
                     __builtin_bswap16(address.six.sin6_addr.s6_addr16[i]));
        line_add(line, "]:%d", __builtin_bswap16(address.six.sin6_port));
        return true;
    case AF_UNIX:
        add_quoted(line, path, 1 + strnlen(path + 1, sizeof address.local.sun_path - 1), false);
        return true;
    default:
        return false;
    }
}

static bool add_pointed_at(struct line *line, char letter, const void *at, uint64_t next,
                           long result)
{
    struct timespec time;
    int numbers[2];

    switch (letter) {
    case 's':
        return add_string(line, at, SHOWN_PATH_BYTES);
    case 'v':
        return add_words(line, at);
    case 'b':
        return add_bytes(line, at, next);
    case 'n':
        return add_address(line, at, next);
    case '<':
        return result >= 0 && add_bytes(line, at, MIN((uint64_t)result, next));
    case 't':
        if (posix_copy_in(&time, at, sizeof time) < 0)
            return false;
        line_add(line, "%ld.%09ld s", time.tv_sec, time.tv_nsec);
        return true;
    case '2':
        if (result < 0 || posix_copy_in(numbers, at, sizeof numbers) < 0)
            return false;
        line_add(line, "[%d, %d]", numbers[0], numbers[1]);
        return true;
    case 'w':
        if (result <= 0 || posix_copy_in(numbers, at, sizeof *numbers) < 0)
            return false;
        line_add(line, "[%#x]", numbers[0]);
        return true;
    default:
        return false;
    }
}

void trace_add_argument(struct line *line, char letter, uint64_t value, uint64_t next, long result)
{
    if (letter >= 'A' && letter <= 'Z')
        trace_add_names(line, letter, (uint32_t)value);
    else if (letter == '@' && (int)value == AT_FDCWD)
        line_add(line, "AT_FDCWD");
    else if (letter == '@' || letter == 'd')
        line_add(line, "%d", (int)value);
    else if (letter == 'l')
        line_add(line, "%ld", (long)value);
    else if (letter == 'o')
        line_add(line, "%#o", (unsigned)value);
    else if (!value || !add_pointed_at(line, letter, (const void *)value, next, result))
        line_add(line, "%#lx", value);
}
