#include "watches.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/linux/calls.h"
#include "lib/linux/lists.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/files/walk.h"

enum {
    WATCH_FLAGS = IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK | IN_MASK_CREATE | IN_MASK_ADD |
                  IN_ONESHOT | IN_ISDIR | IN_UNMOUNT | IN_Q_OVERFLOW | IN_IGNORED,
};

/* What inotify_init makes. */
struct observer {
    struct description description;
    struct tree_node *watches;
    int last_id;
    struct list events;
    uint32_t event_count;
};

/* A file that somebody watches. */
struct watched {
    struct numbered number; /* the inode's */
    struct inode *file;     /* with a reference */
    struct list watches;
};

struct watch {
    struct numbered id; /* in its observer */
    struct list_node in_watched;
    struct observer *observer;
    struct watched *watched;
    uint32_t mask;
};

/* struct inotify_event, without its name. */
struct event_head {
    int watch;
    uint32_t mask, cookie, name_bytes;
};

struct event {
    struct list_node node;
    struct event_head head;
    char name[]; /* with zeros up to a multiple of the head's size */
};

static struct tree_node *all_watched;
static uint32_t last_cookie;

static struct observer *observer_of(struct description *description)
{
    return CONTAINER_OF(description, struct observer, description);
}

static size_t bytes_of(const struct event *event)
{
    return sizeof(event->head) + event->head.name_bytes;
}

static bool repeats(const struct event *last, const struct event_head *head, struct name name)
{
    return last && !memcmp(&last->head, head, sizeof(*head)) &&
           (!name.length ||
            (!strncmp(last->name, name.bytes, name.length) && !last->name[name.length]));
}

static void enqueue(struct observer *self, struct event_head head, struct name name)
{
    const struct event_head overflow = {.watch = -1, .mask = IN_Q_OVERFLOW};
    struct event *last = MEMBER_AT(event, self->events.last, node);

    if (self->event_count >= MAX_QUEUED_EVENTS) {
        head = overflow;
        name.length = 0;
    }
    head.name_bytes = name.length ? (name.length / sizeof(head) + 1) * sizeof(head) : 0;
    if (repeats(last, &head, name))
        return;
    struct event *event = posix_allocate(sizeof(*event) + head.name_bytes);

    /* Without memory, the last event gives up its place to say that some are lost. */
    if (!event && last)
        last->head = overflow;
    if (!event)
        return;
    event->head = head;
    if (name.length)
        memcpy(event->name, name.bytes, name.length);
    list_append(&self->events, &event->node);
    self->event_count++;
    posix_notify(&self->description, POLLIN);
}

static struct watched *find_watched(const struct inode *file)
{
    struct numbered *found = posix_numbered_find(all_watched, file->identity.number);

    return found ? CONTAINER_OF(found, struct watched, number) : NULL;
}

static void forget_if_unwatched(struct watched *watched)
{
    if (watched->watches.first)
        return;
    posix_numbered_remove(&all_watched, &watched->number);
    posix_put_inode(watched->file);
    posix_free(watched);
}

static void remove_watch(struct watch *watch, bool tells)
{
    if (tells)
        enqueue(watch->observer, (struct event_head){(int)watch->id.number, IN_IGNORED, 0, 0},
                (struct name){0});
    posix_numbered_remove(&watch->observer->watches, &watch->id);
    list_remove(&watch->in_watched);
    forget_if_unwatched(watch->watched);
    posix_free(watch);
}

static void tell(const struct inode *file, uint32_t mask, uint32_t cookie, struct name name,
                 bool is_unlinked)
{
    const struct watched *watched = find_watched(file);

    if (!watched)
        return;
    FOR_EACH (watch, watch, &watched->watches, in_watched) {
        const bool is_wanted =
            watch->mask & mask & IN_ALL_EVENTS && !(is_unlinked && watch->mask & IN_EXCL_UNLINK);

        if (is_wanted)
            enqueue(watch->observer, (struct event_head){(int)watch->id.number, mask, cookie, 0},
                    name);
        if (mask == IN_DELETE_SELF || (is_wanted && watch->mask & IN_ONESHOT))
            remove_watch(watch, true);
    }
}

static void tell_itself(const struct inode *file, uint32_t mask)
{
    tell(file, mask, 0, (struct name){0}, false);
}

/* The caller has one reference, and the watches have the other. */
static void tell_if_gone(const struct inode *file)
{
    if (!posix_has_name(file) && (file->references <= 2 || S_ISDIR(file->mode)))
        tell_itself(file, IN_DELETE_SELF);
}

void watches_notice(struct inode *file, uint32_t events)
{
    if (!all_watched)
        return;
    const uint32_t mask = events | (S_ISDIR(file->mode) ? IN_ISDIR : 0);

    if (file->parent && file->name)
        tell(file->parent, mask, 0, (struct name){file->name, strlen(file->name)},
             file->has_lost_name);
    tell_itself(file, mask);
    if (events & IN_CLOSE)
        tell_if_gone(file);
}

void watches_notice_name(const struct slot *slot, struct inode *file, uint32_t event)
{
    if (!all_watched)
        return;
    const bool is_folder = S_ISDIR(file->mode), loses_link = !event || event == IN_DELETE;

    if (!is_folder && (loses_link || (event == IN_CREATE && file->links > 1)))
        tell_itself(file, IN_ATTRIB);
    if (loses_link)
        tell_if_gone(file);
    last_cookie += event == IN_MOVED_FROM;
    tell(slot->folder, event | (is_folder ? IN_ISDIR : 0), event & IN_MOVE ? last_cookie : 0,
         slot->name, false);
    if (event == IN_MOVED_TO)
        tell_itself(file, IN_MOVE_SELF);
}

static void drop_first_event(struct observer *self)
{
    struct event *event = MEMBER_AT(event, self->events.first, node);

    list_remove(&event->node);
    self->event_count--;
    posix_free(event);
}

static long read_events(struct description *description, struct transfer *into, int64_t *position)
{
    struct observer *self = observer_of(description);
    long status = 0, done = 0;

    (void)position;
    while (status == 0 && !self->events.first)
        status = posix_await(description, POLLIN, posix_patience(description));
    for (struct event *event;
         status == 0 && (event = MEMBER_AT(event, self->events.first, node));) {
        status = bytes_of(event) > into->left ? -EINVAL
                                              : posix_give(into, &event->head, bytes_of(event));
        if (status == 0) {
            done += (long)bytes_of(event);
            drop_first_event(self);
        }
    }
    return done ? done : status;
}

static uint32_t poll_events(struct description *self)
{
    return observer_of(self)->events.first ? POLLIN : 0;
}

static long count_unread(struct description *self, unsigned request, void *callers)
{
    int bytes = 0;

    if (request != FIONREAD)
        return -ENOTTY;
    FOR_EACH (event, each, &observer_of(self)->events, node)
        bytes += (int)bytes_of(each);
    return posix_copy_out(callers, &bytes, sizeof(bytes));
}

static void release_observer(struct description *description)
{
    struct observer *self = observer_of(description);

    while (self->watches)
        remove_watch(CONTAINER_OF(self->watches, struct watch, id.node), false);
    while (self->events.first)
        drop_first_event(self);
    posix_free(self);
}

static const struct description_kind OBSERVER = {
    .read = read_events,
    .poll = poll_events,
    .ioctl = count_unread,
    .release = release_observer,
    .is_anonymous = true,
};

static long make_observer(int flags)
{
    if (flags & ~(IN_CLOEXEC | IN_NONBLOCK))
        return -EINVAL;
    struct observer *self = posix_allocate(sizeof(*self));

    if (!self)
        return -ENOMEM;
    self->description = posix_description(&OBSERVER, O_RDONLY | flags);
    return posix_install(&self->description, flags);
}

static struct watched *begin_watching(struct inode *file)
{
    struct watched *watched = posix_allocate(sizeof(*watched));

    if (watched) {
        watched->number.number = file->identity.number;
        watched->file = posix_hold_inode(file);
        posix_numbered_add(&all_watched, &watched->number);
    }
    return watched;
}

static struct watch *find_watch(const struct watched *watched, const struct observer *observer)
{
    FOR_EACH (watch, each, &watched->watches, in_watched) {
        if (each->observer == observer)
            return each;
    }
    return NULL;
}

static long watch_file(struct observer *self, struct inode *file, uint32_t mask)
{
    if (mask & IN_ONLYDIR && !S_ISDIR(file->mode))
        return -ENOTDIR;
    /* A watch on a description without a name could keep that from ever being closed. */
    if (posix_is_foreign(file) || posix_may(file, R_OK) < 0)
        return -EACCES;
    struct watched *watched = find_watched(file);
    struct watch *watch = watched ? find_watch(watched, self) : NULL;

    if (watch && mask & IN_MASK_CREATE)
        return -EEXIST;
    if (watch) {
        watch->mask = mask & IN_MASK_ADD ? watch->mask | mask : mask;
        return (long)watch->id.number;
    }
    watch = self->last_id < INT32_MAX ? posix_allocate(sizeof(*watch)) : NULL;

    if (!watch || (!watched && !(watched = begin_watching(file)))) {
        posix_free(watch);
        return -ENOSPC;
    }
    *watch = (struct watch){
        .id.number = ++self->last_id, .observer = self, .watched = watched, .mask = mask};
    posix_numbered_add(&self->watches, &watch->id);
    list_append(&watched->watches, &watch->in_watched);
    return self->last_id;
}

static long add_watch(struct description *description, const char *path, uint32_t mask)
{
    if (description->kind != &OBSERVER || !mask || mask & ~(IN_ALL_EVENTS | WATCH_FLAGS) ||
        (mask & IN_MASK_ADD && mask & IN_MASK_CREATE))
        return -EINVAL;
    return POSIX_WITH_PATH(AT_FDCWD, path, mask & IN_DONT_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0,
                           watch_file(observer_of(description), file, mask));
}

static long end_watch(struct description *description, int id)
{
    struct numbered *found = description->kind == &OBSERVER
                                 ? posix_numbered_find(observer_of(description)->watches, id)
                                 : NULL;

    if (!found)
        return -EINVAL;
    remove_watch(CONTAINER_OF(found, struct watch, id), true);
    return 0;
}

POSIX_CALL(inotify_init, make_observer(0));
POSIX_CALL(inotify_init1, make_observer((int)a));
POSIX_CALL(inotify_add_watch, POSIX_WITH(posix_get((int)a), add_watch(it, (char *)b, c)));
POSIX_CALL(inotify_rm_watch, POSIX_WITH(posix_get((int)a), end_watch(it, (int)b)));
