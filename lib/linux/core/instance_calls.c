/* The calls about the instance as a whole: its names, its size and its random numbers. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "lib/linux/calls.h"
#include "lib/linux/instance.h"
#include "lib/linux/task.h"
#include "lib/posix/core/times.h"

enum {
    NAME_BYTES = sizeof(((struct utsname *)0)->nodename),
    RANDOM_STEP_BYTES = 256,
};

/* glibc's start-up refuses a kernel whose release it takes to be too old. */
struct utsname *linux_names(void)
{
    static struct utsname names = {"Linux", "", "6.1.0-janus", "Janus", "x86_64", "(none)"};
    static bool is_named;

    if (!is_named)
        strlcpy(names.nodename, janus_self.name, sizeof names.nodename);
    is_named = true;
    return &names;
}

static long set_name(char name[NAME_BYTES], const char *callers, unsigned bytes)
{
    char wanted[NAME_BYTES] = {0};

    if (posix_current()->user)
        return -EPERM;
    if (bytes >= NAME_BYTES)
        return -EINVAL;
    if (posix_copy_in(wanted, callers, bytes) < 0)
        return -EFAULT;
    memcpy(name, wanted, NAME_BYTES);
    return 0;
}

static long describe(struct sysinfo *callers)
{
    const struct room room = posix_room();
    struct sysinfo facts = {.uptime = (posix_now() + POSIX_SECOND - 1) / POSIX_SECOND,
                            .totalram = room.total,
                            .freeram = room.left,
                            .mem_unit = 1};

    for (struct list_node *each = linux_processes.first; each; each = each->next)
        facts.procs++;
    /* musl's structure is longer than Linux's. */
    return posix_copy_out(callers, &facts, offsetof(struct sysinfo, mem_unit) + sizeof(uint64_t));
}

static long give_random(char *callers, size_t bytes, unsigned flags)
{
    char step[RANDOM_STEP_BYTES];
    size_t done = 0;

    if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE) ||
        (flags & GRND_RANDOM && flags & GRND_INSECURE))
        return -EINVAL;
    for (bytes = MIN(bytes, POSIX_MAX_TRANSFER);
         done < bytes && !(done && posix_is_interrupted());) {
        const size_t count = MIN(bytes - done, sizeof step);

        posix_random(step, count);
        if (posix_copy_out(callers + done, step, count) < 0)
            return done ? (long)done : -EFAULT;
        done += count;
        posix_give_way();
    }
    return (long)done;
}

POSIX_CALL(uname, posix_copy_out((void *)a, linux_names(), sizeof(struct utsname)));
POSIX_CALL(sethostname, set_name(linux_names()->nodename, (const char *)a, b));
POSIX_CALL(setdomainname, set_name(linux_names()->domainname, (const char *)a, b));
POSIX_CALL(sysinfo, describe((struct sysinfo *)a));
POSIX_CALL(getrandom, give_random((char *)a, b, c));
