#include "signalfd.h"

#include <sys/signalfd.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/waits.h"
#include "masks.h"
#include "pending.h"
#include "sets.h"

struct tap {
    struct description description;
    struct list_node in_instance;
    uint64_t wanted;
    struct list readers; /* all are woken, since each has signals of its own */
};

/* Any process may have inherited any of them, so all hear of a signal, and their users look. */
static struct list taps;

static struct tap *tap_of(struct description *description)
{
    return CONTAINER_OF(description, struct tap, description);
}

static void stir(struct tap *tap)
{
    posix_wake_all(&tap->readers);
    posix_notify(&tap->description, POLLIN);
}

void signalfd_announce(int signal)
{
    FOR_EACH (tap, tap, &taps, in_instance) {
        if (tap->wanted & SIGNAL_BIT(signal))
            stir(tap);
    }
}

static struct signalfd_siginfo flatten(const siginfo_t *info)
{
    struct signalfd_siginfo flat = {
        .ssi_signo = info->si_signo, .ssi_errno = info->si_errno, .ssi_code = info->si_code};
    const bool is_specific = info->si_code > SI_USER && info->si_code < SI_KERNEL;

    if (info->si_code == SI_TIMER) {
        flat.ssi_tid = info->si_timerid;
        flat.ssi_overrun = info->si_overrun;
    } else if (is_specific && SIGNAL_BIT(info->si_signo) & FAULTS) {
        flat.ssi_addr = (uintptr_t)info->si_addr;
    } else if (info->si_code == SI_SIGIO || (is_specific && info->si_signo != SIGCHLD)) {
        flat.ssi_band = info->si_band;
        flat.ssi_fd = info->si_fd;
    } else {
        flat.ssi_pid = info->si_pid;
        flat.ssi_uid = info->si_uid;
    }
    if (is_specific && info->si_signo == SIGCHLD) {
        flat.ssi_status = info->si_status;
        flat.ssi_utime = info->si_utime;
        flat.ssi_stime = info->si_stime;
    } else if (info->si_code < 0 && info->si_code != SI_SIGIO) {
        flat.ssi_ptr = (uintptr_t)info->si_ptr;
        flat.ssi_int = info->si_int;
    }
    return flat;
}

static long read_tap(struct description *self, struct transfer *into, int64_t *position)
{
    struct tap *tap = tap_of(self);
    struct signalfd_siginfo flat;
    long status = into->left < sizeof flat ? -EINVAL : 0, bytes = 0;
    siginfo_t info;

    (void)position;
    while (status == 0 && !(pending_for(current_task()) & tap->wanted))
        status = posix_wait_in(&tap->readers, posix_patience(self));
    if (status == POSIX_RESTART && pending_for(current_task()) & tap->wanted)
        status = 0;
    while (status == 0 && into->left >= sizeof flat &&
           pending_take_for(current_task(), tap->wanted, &info)) {
        flat = flatten(&info);
        status = posix_give(into, &flat, sizeof flat);
        bytes += status == 0 ? (long)sizeof flat : 0;
    }
    return bytes ?: status;
}

static uint32_t poll_tap(struct description *self)
{
    return current_process() && pending_for(current_task()) & tap_of(self)->wanted ? POLLIN : 0;
}

static void release_tap(struct description *self)
{
    list_remove(&tap_of(self)->in_instance);
    posix_free(tap_of(self));
}

static const struct description_kind TAP = {
    .read = read_tap,
    .poll = poll_tap,
    .release = release_tap,
    .is_anonymous = true,
};

static long retune(struct description *description, uint64_t wanted)
{
    if (description->kind != &TAP)
        return -EINVAL;
    tap_of(description)->wanted = wanted;
    stir(tap_of(description));
    return 0;
}

static long open_tap(int descriptor, const uint64_t *callers, size_t bytes, int flags)
{
    uint64_t wanted;
    const long status = masks_read(&wanted, callers, bytes);

    if (status < 0)
        return status;
    if (flags & ~(SFD_CLOEXEC | SFD_NONBLOCK))
        return -EINVAL;
    if (descriptor != -1)
        return POSIX_WITH(posix_get(descriptor), retune(it, wanted)) ?: descriptor;
    struct tap *tap = posix_allocate(sizeof *tap);

    if (!tap)
        return -ENOMEM;
    tap->description = posix_description(&TAP, O_RDWR | (flags & O_NONBLOCK));
    tap->wanted = wanted;
    list_append(&taps, &tap->in_instance);
    return posix_install(&tap->description, flags);
}

POSIX_CALL(signalfd, open_tap((int)a, (uint64_t *)b, c, 0));
POSIX_CALL(signalfd4, open_tap((int)a, (uint64_t *)b, c, (int)d));
