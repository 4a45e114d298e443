/* A component's life from its first C instruction to the end of main. */
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "life.h"
#include "linux.h"
#include "musl.h"
#include "posix/entrance.h"
#include "services.h"

/* A program that never names stdin does not pay for its buffer. */
#pragma weak __stdin_used

typedef void constructor(int, char **, char **);
extern hidden constructor *const __init_array_start[], *const __init_array_end[];

/* The defaults for a component that leaves out one or the other. */
weak void janus_init(void)
{
}

static _Noreturn void take_signals_for_ever(void)
{
    for (;;)
        __syscall(SYS_pause);
}

static int serve_only(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments, (void)environment;
    (void)fflush(NULL);
    take_signals_for_ever();
}
weak_alias(serve_only, main);

/* A param without a name is a word of the spec's command. */
enum param_kind {
    VARIABLE,
    ARGUMENT
};

/* Returns how many params are of a kind, and stores their addresses if `list` is not NULL. */
static size_t list_params(enum param_kind kind, char **list)
{
    size_t count = 0;

    for (size_t at = 0; at < janus_self.params_bytes; at += strlen(janus_self.params + at) + 1) {
        if ((janus_self.params[at] == '=') != (kind == ARGUMENT))
            continue;
        if (list)
            list[count] = janus_self.params + at + (kind == ARGUMENT);
        count++;
    }
    return count;
}

static void prepare_musl(void)
{
    static size_t auxiliary[] = {AT_PAGESZ, PAGESIZE, AT_RANDOM, (size_t)janus_self.random_bytes,
                                 AT_NULL,   0};

    libc.auxv = auxiliary;
    libc.page_size = PAGESIZE;
    __progname = __progname_full = (char *)janus_self.name;
    janus_adopt_first_thread();
    __init_ssp(janus_self.random_bytes);
    /* These start out as "needs no lock", which pthread_create would be too late to change. */
    stdout->lock = stderr->lock = 0;
    if (&__stdin_used && __stdin_used)
        __stdin_used->lock = 0;
}

_Noreturn void janus_libc_start(void)
{
    /* This frame lasts as long as the component. */
    const int count = (int)list_params(ARGUMENT, NULL) ?: 1;
    char *arguments[count + 1];
    char *environment[list_params(VARIABLE, NULL) + 1];

    arguments[0] = (char *)janus_self.name;
    arguments[count] = NULL;
    list_params(ARGUMENT, arguments);
    environment[list_params(VARIABLE, environment)] = NULL;
    __environ = environment;
    janus_note_first_thread();
    janus_note_priority();
    prepare_musl();
    if (linked_posix())
        janus_posix->begin();

    for (constructor *const *next = __init_array_start; next != __init_array_end; next++)
        (*next)(count, arguments, __environ);
    janus_init();
    system_ready(janus_watch_clients());

    int status = main(count, arguments, __environ);
    if (status != 0 || !janus_self.serves)
        exit(status);
    (void)fflush(NULL);
    system_main_ended();
    take_signals_for_ever();
}
