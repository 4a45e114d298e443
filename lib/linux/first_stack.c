#include "first_stack.h"

#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory.h"

enum {
    RANDOM_BYTES = 16,
    STACK_ALIGNMENT = 16,
    CLOCK_TICKS_PER_SECOND = 100,
};

static char *push(uint64_t *top, const void *from, size_t bytes)
{
    return memcpy((void *)(*top -= bytes), from, bytes);
}

static char *push_text(uint64_t *top, const char *text)
{
    return push(top, text, strlen(text) + 1);
}

/* They lie in order, one after the other: programs that set their title rely on that. */
static size_t push_list(uint64_t *top, char *const *list)
{
    size_t count = 0;

    while (list[count])
        count++;
    for (size_t i = count; i--;)
        push_text(top, list[i]);
    return count;
}

/* Stores the addresses of the next so many texts, and a NULL. Returns the word after that. */
static uint64_t *point_to(uint64_t *word, const char **text, size_t count)
{
    for (; count--; *text += strlen(*text) + 1)
        *word++ = (uint64_t)*text;
    *word = 0;
    return word + 1;
}

static uint64_t cpu_features(void)
{
    unsigned eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    return edx;
}

uint64_t first_stack_make(const struct executable *executable, const char *path,
                          char *const *arguments, char *const *environment)
{
    const int protection =
        PROT_READ | PROT_WRITE | (executable->runs_code_on_stack ? PROT_EXEC : 0);

    if (!memory_map((struct range){STACK_START, FLAT_END, 0, protection}))
        return 0;
    uint64_t top = ranges_at(STACK_START)->end - sizeof(uint64_t);
    const char *file_name = push_text(&top, path);
    const size_t variable_count = push_list(&top, environment);
    const size_t argument_count = push_list(&top, arguments);
    const char *text = (const char *)top;
    const char *platform = push_text(&top, "x86_64");
    const char *random = push(&top, (const void *)getauxval(AT_RANDOM), RANDOM_BYTES);
    /* Without AT_HWCAP2's bit for it, a program may not set its GS base. */
    const uint64_t auxiliary[][2] = {
        {AT_HWCAP, cpu_features()},
        {AT_PAGESZ, PAGE_BYTES},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_PHDR, executable->headers},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, executable->header_count},
        {AT_BASE, 0},
        {AT_FLAGS, 0},
        {AT_ENTRY, executable->entry},
        {AT_UID, getuid()},
        {AT_EUID, geteuid()},
        {AT_GID, getgid()},
        {AT_EGID, getegid()},
        {AT_SECURE, 0},
        {AT_RANDOM, (uint64_t)random},
        {AT_HWCAP2, 0},
        {AT_EXECFN, (uint64_t)file_name},
        {AT_PLATFORM, (uint64_t)platform},
        {AT_NULL, 0},
    };
    const size_t words = 1 + argument_count + 1 + variable_count + 1;
    const uint64_t sp =
        (top - sizeof auxiliary - words * sizeof(uint64_t)) & -(uint64_t)STACK_ALIGNMENT;
    uint64_t *word = (uint64_t *)sp;

    *word++ = argument_count;
    word = point_to(word, &text, argument_count);
    word = point_to(word, &text, variable_count);
    memcpy(word, auxiliary, sizeof auxiliary);
    return sp;
}
