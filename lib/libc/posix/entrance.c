/* The way from libc into lib/posix, for a program that makes one of its calls. */
#include "entrance.h"

#include <unistd.h>

#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "lib/posix/call_list.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "locking.h"

enum {
    CALL_NUMBERS = 448,
};

/* Those that the linker has kept. */
extern hidden const struct posix_call janus_posix_calls[], janus_posix_calls_end[];

static struct posix_process process;
static uint8_t places[CALL_NUMBERS]; /* in that table, plus 1 */
static uintptr_t exiting_thread;

struct posix_process *posix_current(void)
{
    return &process;
}

static void begin(void)
{
#define LINK_BASIC(name) LINK_IN(posix_call_##name);
    POSIX_BASIC_CALLS(LINK_BASIC)

    for (const struct posix_call *each = janus_posix_calls; each < janus_posix_calls_end; each++)
        places[each->number] = each - janus_posix_calls + 1;
    process.descriptor_limit = POSIX_MAX_DESCRIPTORS;
    process.umask = 022;
    process.id = getpid();
    process.user = process.real_user = process.group = process.real_group = NOBODY;
    posix_open_console();
}

/* While sockets drain, no other thread may find its descriptors closed, or exit in another way. */
static void stay_if_exiting(void)
{
    while (exiting_thread && exiting_thread != posix_thread()) {
        janus_unlock_posix();
        sched_block(JANUS_FOREVER);
        janus_lock_posix();
    }
}

static long serve(const struct posix_call *call, long a, long b, long c, long d, long e, long f)
{
    for (;;) {
        janus_lock_posix();
        long result = call->serve(a, b, c, d, e, f);

        posix_end_call();
        stay_if_exiting();
        janus_unlock_posix();
        if (result != POSIX_RESTART)
            return result;
        /* Without a signal, it was the death of a client whose thread this is. */
        if (!own_state()->signals.claim.signal.number || !may_restart())
            return -EINTR;
        let_signals_in();
    }
}

static long enter(long number, long a, long b, long c, long d, long e, long f)
{
    if ((unsigned long)number >= CALL_NUMBERS || !places[number])
        return janus_linux_other_call(number, a, b, c, d, e, f);
    return serve(&janus_posix_calls[places[number] - 1], a, b, c, d, e, f);
}

static void end(void)
{
    janus_lock_posix();
    stay_if_exiting();
    exiting_thread = posix_thread();
    posix_end_process();
    janus_unlock_posix();
}

__attribute__((section(".janus.posix")))
const struct posix_entrance janus_posix_entrance = {begin, enter, end, &process.descriptor_limit};
