/* Makes every system call that the param `refused` lists, with memory that it must not touch. */
#define _GNU_SOURCE
#include <string.h>
#include <unistd.h>

#include "answers.h"
#include "tests/lib/libc/check.h"

static void try_refused_calls(char *numbers)
{
    static char given[4096], original[sizeof(given)];

    memset(original, 'x', sizeof(original) - 1);
    while (*numbers) {
        long number = strtol(numbers, &numbers, 10);

        memcpy(given, original, sizeof(given));
        long result = syscall(number, given, given, given, given, given, given);
        printf("call %ld gives %ld, errno %d%s\n", number, result, errno,
               memcmp(given, original, sizeof(given)) ? ", and writes" : "");
    }
}

int main(void)
{
    char *refused = getenv("refused");

    if (refused)
        try_refused_calls(refused);
    run_answer_checks();
    return 0;
}
