/* Does what the desk's notes say. The maker makes versions of it by changing the mark in its file.
 */
#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/desk.h>
#include <interfaces/plugin.h>
#include <interfaces/sched.h>
#include <interfaces/vault.h>
#include <janus/self.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const volatile char mark[] = "PLUGIN-VERSION-0";
static volatile int starts;
static pthread_mutex_t spinners_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t has_spinner;

/* Room in the code, for the maker to spoil. */
__attribute__((used, retain)) static void padding(void)
{
    __asm__ volatile(".ascii \"PLUGIN-PADDING\"");
}

static uint64_t note(uint32_t which)
{
    uint64_t value = 0;

    desk_get(which, &value);
    return value;
}

static void *hang(void *unused)
{
    for (;;)
        sched_block(JANUS_FOREVER);
    return unused;
}

/* 0 if it got all that the template gives, and no more. */
static int use_all(void)
{
    pthread_attr_t small;
    pthread_t thread;
    struct janus_region region;
    int threads = 1;
    int regions = 0;
    size_t bytes = 0;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 << 10);
    while (pthread_create(&thread, &small, hang, NULL) == 0)
        threads++;
    while (desk_share(1, &region) == 0)
        regions++;
    for (void *volatile block; (block = malloc(4096));)
        bytes += 4096;
    return (threads != 3) | (regions != 2) << 1 | (bytes == 0 || bytes > 1 << 20) << 2 |
           (sched_set_priority(janus_thread(), 16) != -EPERM) << 3 |
           (sched_set_priority(janus_thread(), 15) != 0) << 4;
}

static int meddle(void)
{
    const uint32_t sibling = note(DESK_TARGET);
    const uint32_t program = note(DESK_PROGRAM);
    uint32_t made = 0;
    uint8_t status = 0;

    return control_create_from(program, &made) != -EBADF || control_unload(program) != -EBADF ||
           control_replace(sibling, program, 0) != -EPERM || control_delete(sibling, 0) != -EPERM ||
           control_destroy(sibling) != -EPERM || control_await_gone(sibling, 0, &status) != -EPERM;
}

/* A full x87 stack with an exception pending, other rounding, and a wild FS base. */
static void spoil_state(void)
{
    const uint16_t control = 0x0c00;
    const uint32_t mxcsr = 0x4000;

    __asm__ volatile("fninit; .rept 7; fld1; .endr; fldz; fldcw %0; fdivr %%st(1), %%st;"
                     "ldmxcsr %1; wrfsbase %2"
                     :
                     : "m"(control), "m"(mxcsr), "r"(0xdead000UL));
}

static char peek(uint64_t offset)
{
    return *(char *)(janus_self.base + REGION_AREA + note(DESK_TARGET) * REGION_STRIDE + offset);
}

static _Noreturn void spin(void)
{
    if (pthread_mutex_trylock(&spinners_lock) == 0)
        sem_post(&has_spinner);
    for (;;)
        __builtin_ia32_pause();
}

static long act(uint32_t deed)
{
    switch (deed) {
    case DESK_FAULT:
        __builtin_trap();
    case DESK_EXIT:
        _exit(7);
    case DESK_HANG:
        hang(NULL);
        break;
    case DESK_SPIN:
        spin();
    case DESK_AWAIT_SPINNER:
        sem_wait(&has_spinner);
        return pthread_mutex_lock(&spinners_lock);
    case DESK_USE_ALL:
        _exit(use_all());
    case DESK_MEDDLE:
        _exit(meddle());
    case DESK_LIE: {
        spoil_state();
        const long status = desk_compute();
        spoil_state();
        return status;
    }
    case DESK_BUSY: {
        struct janus_region region;
        pthread_t thread;

        return desk_share(8192, &region) || pthread_create(&thread, NULL, hang, NULL) ? _exit(9),
               1                                                                      : 0;
    }
    case DESK_GIVE_UP_VAULT:
        return control_revoke(janus_find("vault"), janus_find("single"));
    case DESK_OPEN_VAULT:
        return vault_open();
    case DESK_PASS_VAULT_ON:
        return control_delegate(janus_find("vault"), note(DESK_TARGET));
    case DESK_SHUT_MAKER_OUT:
        return control_revoke(janus_find("single"), janus_find("maker"));
    case DESK_ASK_FOR_REGION:
        return janus_region_bytes(note(DESK_TARGET), 0, 1) != NULL;
    case DESK_PEEK_AT_REGION:
        return peek(0);
    case DESK_PEEK_AT_REGIONS_END:
        return peek(DESK_LARGE_REGION - 1);
    default:
        break;
    }
    return 0;
}

long serve_plugin_version(void)
{
    return starts == 1 ? mark[sizeof mark - 2] - '0' : -EILSEQ;
}

long serve_plugin_act(uint32_t deed)
{
    return act(deed);
}

void janus_init(void)
{
    starts++;
    sem_init(&has_spinner, 0, 0);
    desk_put(DESK_VERSION, serve_plugin_version());
    const uint32_t deed = note(DESK_INIT);

    desk_put(DESK_INIT, DESK_REST);
    act(deed);
}

int main(void)
{
    const uint32_t deed = note(DESK_MAIN);

    if (deed == DESK_OPEN_VAULT)
        _exit(vault_open() == 0 ? 0 : 1);
    return (int)act(deed);
}
