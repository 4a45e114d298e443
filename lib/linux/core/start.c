/* The library OS's first steps, and its params. It takes the place of libc's start. */
#include <errno.h>
#include <interfaces/system.h>
#include <string.h>

#include "cores.h"
#include "lib/linux/instance.h"
#include "lib/linux/reports.h"

#define SETTING_PREFIX "janus."

enum param_kind {
    VARIABLE,
    WORD,
    SETTING,
};

enum {
    THREAD_RECORD_WORDS = 32,
};

int main(void);

static enum param_kind kind_of(const char *param)
{
    if (*param == '=')
        return WORD;
    return strncmp(param, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0 ? SETTING : VARIABLE;
}

/* The first of that kind after that param, or after none; or NULL. */
static char *next_param(char *param, enum param_kind kind)
{
    const char *end = janus_self.params + janus_self.params_bytes;

    do
        param = param ? param + strlen(param) + 1 : janus_self.params;
    while (param < end && kind_of(param) != kind);
    return param < end ? param : NULL;
}

const char *linux_setting(const char *name)
{
    const size_t length = strlen(name);

    for (char *each = NULL; (each = next_param(each, SETTING));) {
        const char *own = each + strlen(SETTING_PREFIX);

        if (strncmp(own, name, length) == 0 && own[length] == '=')
            return own + length + 1;
    }
    return NULL;
}

static char **list_params(enum param_kind kind)
{
    size_t count = 0;

    for (char *each = NULL; (each = next_param(each, kind));)
        count++;
    char **list = posix_allocate((count + 1) * sizeof *list);

    if (!list)
        report_fatal("out of memory: the instance needs more \"memory\" to start");
    count = 0;
    for (char *each = NULL; (each = next_param(each, kind));)
        list[count++] = each + (kind == WORD);
    return list;
}

char **linux_command(void)
{
    static char **words;

    return words ?: (words = list_params(WORD));
}

char **linux_environment(void)
{
    static char **variables;

    return variables ?: (variables = list_params(VARIABLE));
}

static void begin(void)
{
    process_start_first();
    system_ready(false);
}

void linux_start(void)
{
    host_prepare();
    cores_start(begin);
}

void janus_libc_start(void)
{
    main();
    janus_abort();
}

/* musl's pure functions need a thread only as a place for errno, which nobody reads. */
uintptr_t janus_libc_adopt_thread(void)
{
    static uint64_t record[THREAD_RECORD_WORDS];

    return (uintptr_t)record;
}

long janus_linux_call(long number, long a, long b, long c, long d, long e, long f)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    report_fatal("the library OS has used a part of libc that makes system call %ld", number);
}
