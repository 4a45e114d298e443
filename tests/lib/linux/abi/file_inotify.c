/* inotify's events, in their order. */
#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include "file_show.h"

static int observer;

static void show_events(const char *after)
{
    char bytes[4096] __attribute__((aligned(8)));
    const ssize_t length = read(observer, bytes, sizeof bytes);
    uint32_t cookie = 0;

    printf("%.80s\n", after);
    for (char *at = bytes; at < bytes + length;) {
        const struct inotify_event *event = (void *)at;

        printf("  %d %#x %u '%s'%s\n", event->wd, event->mask, event->len,
               event->len ? event->name : "", cookie && cookie == event->cookie ? " paired" : "");
        cookie = event->cookie;
        at += sizeof *event + event->len;
    }
}

#define AFTER(call) (MUST(call), show_events(#call))

static void make_late(void)
{
    MUST(mkdir("late", 0777));
}

int main(void)
{
    char byte;
    int file, unread;

    SHOW(inotify_init1(1));
    observer = MUST(inotify_init1(IN_NONBLOCK));
    MUST(mkdir("a", 0777) | mkdir("b", 0777));
    SHOW(inotify_add_watch(observer, "a", IN_ALL_EVENTS));
    SHOW(inotify_add_watch(observer, "b", IN_MOVE));
    SHOW(inotify_add_watch(observer, "b", IN_DELETE_SELF | IN_MASK_ADD));
    SHOW(inotify_add_watch(observer, "b", IN_OPEN | IN_MASK_CREATE));
    SHOW(inotify_add_watch(observer, "missing", IN_OPEN));
    SHOW(inotify_add_watch(observer, "a", 0));
    SHOW(inotify_add_watch(1, "a", IN_OPEN));
    SHOW(read(observer, &byte, 1));

    AFTER(file = open("a/file", O_CREAT | O_RDWR, 0666));
    AFTER(write(file, "1", 1) + write(file, "2", 1));
    AFTER(pread(file, &byte, 1, 0));
    AFTER(fchmod(file, 0600));
    AFTER(close(file));
    SHOW(inotify_add_watch(observer, "a/file", IN_OPEN | IN_ONLYDIR));
    SHOW(inotify_add_watch(observer, "a/file", IN_ALL_EVENTS));
    AFTER(truncate("a/file", 1));
    AFTER(link("a/file", "a/a-name-of-sixteen"));
    AFTER(unlink("a/a-name-of-sixteen"));
    AFTER(rename("a/file", "b/moved"));
    AFTER(file = open("b/moved", O_RDONLY));
    AFTER(unlink("b/moved"));
    AFTER(close(file));
    AFTER(mkdir("a/folder", 0777));
    AFTER(close(open("a/folder", O_RDONLY)));
    AFTER(rmdir("a/folder"));
    AFTER(rmdir("b"));
    AFTER(inotify_rm_watch(observer, 1));
    SHOW(inotify_rm_watch(observer, 1));

    SHOW(inotify_add_watch(observer, ".", IN_CREATE | IN_ONESHOT));
    SHOW(poll(&(struct pollfd){observer, POLLIN, 0}, 1, 0));
    in_child(make_late);
    SHOW(poll(&(struct pollfd){observer, POLLIN, 0}, 1, -1));
    SHOW(ioctl(observer, FIONREAD, &unread) ?: unread);
    SHOW(read(observer, &byte, 1));
    AFTER(mkdir("later", 0777));

    MUST(close(make_file("old", 0600)) | close(make_file("new", 0600)));
    SHOW(inotify_add_watch(observer, "old", IN_ALL_EVENTS));
    AFTER(rename("new", "old"));
}
