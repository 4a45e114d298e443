#include "crashes.h"

#include <stdio.h>

#include "lib/linux/memory.h"
#include "lib/linux/reports.h"
#include "lib/linux/task.h"
#include "lib/posix/files/store/folder.h"

enum {
    PATH_BYTES = 256,
    PHRASE_BYTES = 64,
};

static const char *name_of(int signal)
{
    static const char names[][8] = {
        [SIGILL] = "SIGILL", [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",
        [SIGFPE] = "SIGFPE", [SIGSEGV] = "SIGSEGV", [SIGSYS] = "SIGSYS",
    };

    return names[signal];
}

static void tell_cause(char *to, const siginfo_t *info)
{
    const bool is_access = info->si_signo == SIGSEGV || info->si_signo == SIGBUS;

    *to = '\0';
    if (is_access && info->si_code > SI_USER && info->si_code != SI_KERNEL)
        (void)snprintf(to, PHRASE_BYTES, ", for an access to 0x%lx", (uintptr_t)info->si_addr);
    else if (info->si_code <= SI_USER && info->si_code != SI_TIMER &&
             info->si_pid != current_process()->posix.id)
        (void)snprintf(to, PHRASE_BYTES, ", sent by pid %d", info->si_pid);
}

static void tell_place(char *to, uint64_t address)
{
    struct mapping_facts mapping;
    char path[PATH_BYTES];

    *to = '\0';
    if (!space_mapping_from(current_task()->space, address, &mapping) || mapping.start > address)
        return;
    const char *name = mapping.name;

    if (mapping.file && posix_path_bytes(mapping.file) <= sizeof path &&
        posix_write_path(mapping.file, path, posix_copy_own) >= 0)
        name = path;
    if (name)
        (void)snprintf(to, PATH_BYTES + PHRASE_BYTES, " (%s+0x%lx)", name,
                       address - mapping.start + (mapping.file ? mapping.offset : 0));
}

void crashes_report(const siginfo_t *info)
{
    const struct process *process = current_process();
    const uint64_t address = current_task()->state.registers.rip;
    char cause[PHRASE_BYTES], place[PATH_BYTES + PHRASE_BYTES];

    tell_cause(cause, info);
    tell_place(place, address);
    report("%s (pid %d) died of %s at 0x%lx%s%s", process->name, process->posix.id,
           name_of(info->si_signo), address, place, cause);
}
