/* What no program may do to the library OS, however often: each part must leave no memory taken. */
#include <elf.h>
#include <stddef.h>
#include <sys/sysinfo.h>

#include "tests/lib/linux/abi/processes.h"

enum {
    DAMAGED_FILES = 150,
    MOST_TASKS = 2000,
    BASE = 0x400000,
};

struct tiny {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    char interpreter[8];
    unsigned char code[16];
};

static const struct tiny GOOD = {
    {"\177ELF\2\1\1", ET_EXEC, EM_X86_64, EV_CURRENT, BASE + offsetof(struct tiny, code),
     offsetof(struct tiny, segments), .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 3},
    {{PT_LOAD, PF_R | PF_X, 0, BASE, 0, sizeof GOOD, sizeof GOOD, 4096},
     {PT_LOAD, PF_R | PF_W, 0, 2 * BASE, 0, 100, 9000, 4096},
     {PT_NULL, PF_R, offsetof(struct tiny, interpreter), 0, 0, 8, 8, 1}},
    "damaged",
    {0xbf, 42, 0, 0, 0, 0xb8, SYS_exit, 0, 0, 0, 0x0f, 0x05},
};

static void damage(struct tiny *file, unsigned seed)
{
    static const uint64_t edges[] = {0,          1,          4095,       1ULL << 31,
                                     1ULL << 39, 1ULL << 44, 1ULL << 47, 1ULL << 63,
                                     -4096,      -1,         BASE,       0x7fffffffe000};
    uint64_t *words = (uint64_t *)file;

    file->header.e_type = seed % 2 ? ET_DYN : ET_EXEC;
    file->segments[2].p_type = seed % 3 ? PT_NULL : PT_INTERP;
    for (int count = rand_r(&seed) % 3; count >= 0; count--)
        words[2 + rand_r(&seed) % (offsetof(struct tiny, code) / 8 - 2)] =
            edges[rand_r(&seed) % (sizeof edges / sizeof *edges)];
}

static void run_damaged_files(void)
{
    int ran = 0, refused = 0, crashed = 0;

    for (unsigned seed = 0; seed < DAMAGED_FILES; seed++) {
        const int descriptor = creat("damaged", 0755);
        struct tiny file = GOOD;

        damage(&file, seed);
        if (write(descriptor, &file, sizeof file) < 0 || close(descriptor))
            abort();
        const int status = status_of(CHILD(alarm(5), execl("damaged", "it", NULL), _exit(1)), 0);

        ran += status == 42 << 8;
        refused += status == 1 << 8;
        crashed += WIFSIGNALED(status);
    }
    unlink("damaged");
    dprintf(1, "ran %d, refused %d, crashed %d\n", ran, refused, crashed);
}

/* The instance may end this process instead of refusing it. */
static void make_threads(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    for (int i = 0; i < MOST_TASKS; i++)
        if (pthread_create(&thread, &small, pause_for_ever, NULL))
            return;
    dprintf(1, "there was room for all threads\n");
}

static void make_processes(void)
{
    for (int i = 0; i < MOST_TASKS; i++)
        if (CHILD(pause()) < 0)
            return;
    dprintf(1, "there was room for all processes\n");
}

static long free_after(void (*part)(void))
{
    struct sysinfo facts;

    status_of(CHILD(part()), 0);
    kill(-1, SIGKILL);
    while (wait(NULL) > 0)
        continue;
    sysinfo(&facts);
    return (long)(facts.freeram * facts.mem_unit);
}

/* The first round fills the library OS's caches. */
static void measure(const char *name, void (*part)(void))
{
    const long before = free_after(part);

    dprintf(1, "%s lost %ld\n", name, before - free_after(part));
}

int main(void)
{
    /* Anywhere else, kill(-1) would reach the processes of others. */
    if (getpid() != 1 || chdir("/tmp"))
        return 1;
    measure("files", run_damaged_files);
    measure("threads", make_threads);
    measure("processes", make_processes);
    return 0;
}
