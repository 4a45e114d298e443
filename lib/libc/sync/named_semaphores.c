/* sem_open and its kin. The names are the component's own, so no file is needed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/libc/services.h"
#include "lib/libc/signals/holds.h"

static struct named {
    sem_t semaphore;
    struct named *next;
    size_t opens;
    bool is_linked;
    bool may_open; /* its mode lets the owner read and write */
    char name[];
} * all;
static unsigned count;
static struct janus_lock lock;

/* Skips the slashes at the start. Returns 0 or an errno value. */
static int check_name(const char **name)
{
    *name += strspn(*name, "/");
    if (!**name || strchr(*name, '/'))
        return EINVAL;
    return strlen(*name) > NAME_MAX ? ENAMETOOLONG : 0;
}

static struct named **link_to_name(const char *name)
{
    struct named **link = &all;

    while (*link && !((*link)->is_linked && strcmp((*link)->name, name) == 0))
        link = &(*link)->next;
    return link;
}

static void free_if_unused(struct named **link)
{
    struct named *entry = *link;

    if (!entry->is_linked && !entry->opens) {
        *link = entry->next;
        count--;
        free(entry);
    }
}

static int create(struct named **link, const char *name, mode_t mode, unsigned value)
{
    size_t bytes = strlen(name) + 1;

    if (value > SEM_VALUE_MAX)
        return EINVAL;
    if (count == SEM_NSEMS_MAX)
        return EMFILE;
    if (!(*link = calloc(1, sizeof(**link) + bytes)))
        return ENOSPC;
    sem_init(&(*link)->semaphore, 0, value);
    (*link)->is_linked = true;
    (*link)->may_open = mode & S_IRUSR && mode & S_IWUSR;
    memcpy((*link)->name, name, bytes);
    count++;
    return 0;
}

static int unlock_with(int error)
{
    janus_unlock_releasing_signals(&lock);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

sem_t *sem_open(const char *name, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    int error = check_name(&name);

    janus_lock_holding_signals(&lock);
    struct named **link = link_to_name(name);
    if (!error && !*link)
        error = flags & O_CREAT ? create(link, name, mode, value) : ENOENT;
    else if (!error && flags & O_CREAT && flags & O_EXCL)
        error = EEXIST;
    else if (!error && !(*link)->may_open)
        error = EACCES;
    struct named *entry = *link;
    if (!error)
        entry->opens++;
    return unlock_with(error) ? SEM_FAILED : &entry->semaphore;
}

int sem_close(sem_t *semaphore)
{
    struct named **link = &all;

    janus_lock_holding_signals(&lock);
    while (*link && &(*link)->semaphore != semaphore)
        link = &(*link)->next;
    if (!*link || !(*link)->opens)
        return unlock_with(EINVAL);
    (*link)->opens--;
    free_if_unused(link);
    return unlock_with(0);
}

int sem_unlink(const char *name)
{
    int error = check_name(&name);

    janus_lock_holding_signals(&lock);
    struct named **link = link_to_name(name);
    if (!*link)
        return unlock_with(error == ENAMETOOLONG ? error : ENOENT);
    (*link)->is_linked = false;
    free_if_unused(link);
    return unlock_with(0);
}
