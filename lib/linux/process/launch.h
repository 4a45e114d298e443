/* A new program, from execve's arguments to its first instruction. */
#pragma once

#include "loader.h"
#include "words.h"

/* All zeros is right for a new one. */
struct launch {
    char *path; /* as the program is told it */
    struct words arguments, environment;
    size_t allowed; /* how many more bytes those may take */
    struct elf program, linker;
    char head[FILE_HEAD_BYTES]; /* of the program */
    /* The path of the interpreter that it has come to, if any, for the words about a failure. */
    const char *interpreter;
    char script_line[FILE_HEAD_BYTES];
    bool is_by_descriptor; /* so its path ends in a number */
    bool is_secure;        /* it has privileges that its caller had not */
};

/* exec.c. As execveat. After a 0 the running task goes to the program, unless it is doomed. */
long launch_program(struct launch *launch, int at, const char *callers, char *const *arguments,
                    char *const *environment, int flags);
void launch_forget(struct launch *launch);

/* first_stack.c. Fills the stack below `top`. Returns the stack pointer, or a negated errno value.
 */
long fill_first_stack(const struct launch *launch, uint64_t top, uint64_t vdso);
