/* What a new program finds on its stack, as the System V ABI lays it out. */
#include <cpuid.h>
#include <string.h>

#include "launch.h"
#include "lib/linux/calls.h"
#include "lib/linux/task.h"

enum {
    STACK_ALIGNMENT = 16,
    POINTERS_AT_ONCE = 64,
    /* A handler's frame and the red zone fit in Linux's old MINSIGSTKSZ. */
    LEAST_SIGNAL_STACK = 2048,
};

struct extras {
    char random[16];
    char platform[sizeof "x86_64"];
};

/* A hypervisor takes long over cpuid. */
static uint64_t cpu_features(void)
{
    static unsigned features;
    unsigned eax, ebx, ecx;

    if (!features)
        __cpuid(1, eax, ebx, ecx, features);
    return features;
}

static void note_auxiliary(const struct launch *launch, uint64_t path, uint64_t extras,
                           uint64_t vdso)
{
    const struct credentials *credentials = &current_task()->family.credentials;
    const struct elf *program = &launch->program;
    /* Without AT_HWCAP2's bit for it, a program may not set its GS base. */
    const uint64_t auxiliary[][2] = {
        {AT_SYSINFO_EHDR, vdso},
        {AT_MINSIGSTKSZ, LEAST_SIGNAL_STACK},
        {AT_HWCAP, cpu_features()},
        {AT_PAGESZ, POSIX_PAGE_BYTES},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_PHDR, program->headers_address},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, program->header.e_phnum},
        {AT_BASE, launch->linker.shift},
        {AT_FLAGS, 0},
        {AT_ENTRY, program->shift + program->header.e_entry},
        {AT_UID, credentials->users.real},
        {AT_EUID, credentials->users.effective},
        {AT_GID, credentials->groups.real},
        {AT_EGID, credentials->groups.effective},
        {AT_SECURE, launch->is_secure},
        {AT_RANDOM, extras + offsetof(struct extras, random)},
        {AT_HWCAP2, 0},
        {AT_EXECFN, path},
        {AT_PLATFORM, extras + offsetof(struct extras, platform)},
        {AT_NULL, 0},
    };

    _Static_assert(sizeof auxiliary == sizeof current_process()->auxiliary, "AUXILIARY_ENTRIES");
    memcpy(current_process()->auxiliary, auxiliary, sizeof auxiliary);
}

static bool store(uint64_t *address, const void *from, size_t bytes)
{
    *address += bytes;
    return !bytes || posix_copy_out((void *)(*address - bytes), from, bytes) == 0;
}

/* With a NULL after them. The words' text lies at `text`. */
static bool store_pointers(uint64_t *address, const struct words *words, uint64_t text)
{
    uint64_t pointers[POINTERS_AT_ONCE];
    size_t count = 0;

    for (size_t at = 0; at < words->bytes; at += strlen(words->text + at) + 1) {
        pointers[count++] = text + at;
        if (count == POINTERS_AT_ONCE && !store(address, pointers, sizeof pointers))
            return false;
        count %= POINTERS_AT_ONCE;
    }
    pointers[count++] = 0;
    return store(address, pointers, count * sizeof *pointers);
}

/* The texts lie one after the other: programs that set their title rely on that. */
long fill_first_stack(const struct launch *launch, uint64_t top, uint64_t vdso)
{
    struct process *process = current_process();
    const struct words *arguments = &launch->arguments, *environment = &launch->environment;
    const size_t path_bytes = strlen(launch->path) + 1;
    struct extras extras = {.platform = "x86_64"};

    process->environment_end = top - sizeof(uint64_t) - path_bytes;
    process->arguments_end = process->environment_start =
        process->environment_end - environment->bytes;
    process->arguments_start = process->arguments_end - arguments->bytes;
    const uint64_t pointer_bytes = (1 + arguments->count + 1 + environment->count + 1) * 8;
    uint64_t texts = process->arguments_start - sizeof extras;
    const uint64_t bottom =
        (texts - sizeof process->auxiliary - pointer_bytes) & -(uint64_t)STACK_ALIGNMENT;
    uint64_t table = bottom;

    process->stack_start = bottom;
    posix_random(extras.random, sizeof extras.random);
    note_auxiliary(launch, process->environment_end, texts, vdso);
    return store(&texts, &extras, sizeof extras) &&
                   store(&texts, arguments->text, arguments->bytes) &&
                   store(&texts, environment->text, environment->bytes) &&
                   store(&texts, launch->path, path_bytes) &&
                   store(&table, &arguments->count, sizeof arguments->count) &&
                   store_pointers(&table, arguments, process->arguments_start) &&
                   store_pointers(&table, environment, process->environment_start) &&
                   store(&table, process->auxiliary, sizeof process->auxiliary)
               ? (long)bottom
               : -ENOMEM;
}
