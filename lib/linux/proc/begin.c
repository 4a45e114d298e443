/* What makes the layer's file system an instance's. */
#include <errno.h>

#include "attributes.h"
#include "layout.h"
#include "lib/linux/files.h"
#include "lib/linux/instance.h"
#include "lib/linux/reports.h"
#include "lib/posix/files/extension.h"
#include "watches.h"

static struct driver *drivers;

void linux_add_driver(struct driver *driver)
{
    driver->next = drivers;
    drivers = driver;
}

static long open_special(struct inode *node, int flags, struct description **opened)
{
    const struct driver *driver = drivers;

    if (posix_is_foreign(node))
        return posix_reopen_pipe(node->foreign, flags & POSIX_LASTING_FLAGS, opened);
    while (driver && (node->device < driver->first || node->device > driver->last))
        driver = driver->next;
    return driver ? driver->open(node, flags, opened) : -ENODEV;
}

static uint64_t size_limit(void)
{
    return current_process()->limits[RLIMIT_FSIZE].rlim_cur;
}

static void exceed_size_limit(void)
{
    const struct posix_process *own = posix_current();
    siginfo_t info = {.si_signo = SIGXFSZ, .si_code = SI_USER};

    info.si_pid = own->id;
    info.si_uid = own->real_user;
    signals_send_to_task(current_task(), &info);
}

static const struct file_extension EXTENSION = {open_special,      size_limit,
                                                exceed_size_limit, attributes_forget,
                                                watches_notice,    watches_notice_name};

void proc_begin(void)
{
    const struct node *sys = proc_layout + 1;

    posix_extension = &EXTENSION;
    while (sys->depth)
        sys++;
    struct inode *descriptors = posix_new_inode(S_IFLNK | 0777, "/proc/self/fd");

    if (descriptors)
        descriptors->user = descriptors->group = 0;
    if (posix_plant("/dev/fd", descriptors) < 0 ||
        posix_plant("/proc", proc_make_top(proc_layout, SYSTEM_PROC)) < 0 ||
        posix_plant("/sys", proc_make_top(sys, SYSTEM_SYS)) < 0)
        report_fatal("there is too little memory for /proc, /sys and /dev");
}
