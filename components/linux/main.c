/* A Linux instance: starts the program that the spec names, in this component's flat space. */
#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "first_stack.h"
#include "reports.h"
#include "thread.h"

enum {
    STATUS_CANNOT_RUN = 126, /* as a shell's */
};

extern char **environ;

/* Takes one of the composer's params out of the environment. */
static char *take_param(const char *name)
{
    char *value = getenv(name);

    unsetenv(name);
    return value;
}

/* From LENGTH:TEXT, for each word, to a list that ends with NULL. */
static char **split_words(char *text)
{
    size_t count = 0;
    char *end = NULL;

    for (const char *each = text; *each; count++) {
        size_t length = strtoul(each, &end, 10);

        each = end + 1 + length;
    }
    char **words = calloc(count + 1, sizeof *words);
    for (size_t i = 0; words && i < count; i++) {
        size_t length = strtoul(text, &end, 10);

        words[i] = memmove(text, end + 1, length);
        words[i][length] = 0;
        text = end + 1 + length;
    }
    return words;
}

int main(void)
{
    struct linux_thread thread;
    struct executable executable;
    char **arguments = split_words(take_param("janus.command"));
    const uint64_t bytes = strtoul(take_param("janus.program_bytes"), NULL, 10);

    linux_program_path = take_param("janus.program");
    thread_prepare(&thread);
    const char *flaw =
        executable_load((const char *)janus_self.base + FILE_AREA, bytes, &executable);
    uint64_t sp = flaw || !arguments
                      ? 0
                      : first_stack_make(&executable, linux_program_path, arguments, environ);

    free(arguments);
    if (sp)
        thread_start(&thread, executable.entry, sp);
    report("cannot run %s: %s", linux_program_path,
           flaw ? flaw : "there is no memory for its stack");
    return STATUS_CANNOT_RUN;
}
