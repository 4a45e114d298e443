/* execve: the first stack, scripts, what a new program keeps, and what is refused. */
/* Also built with: musl glibc-pie */
#include <elf.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "processes.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

extern const Elf64_Ehdr __ehdr_start;
extern const char _start[];

static volatile char data[5000] = {1, [4999] = 2}, zeros[9001];

static void show_start(int count, char **words)
{
    char name[16];
    long sum = data[0] + data[4999];

    for (int i = 0; i < count; i++)
        dprintf(1, "[%.30s] ", words[i]);
    for (char **each = environ; *each; each++)
        dprintf(1, "{%s} ", *each);
    for (size_t i = 0; i < sizeof zeros; i++)
        sum += zeros[i];
    prctl(PR_GET_NAME, name);
    dprintf(1, "name %s, file %s, sum %ld, user %d/%d, secure %ld, first thread %d\n", name,
            (char *)getauxval(AT_EXECFN), sum, getuid(), geteuid(), getauxval(AT_SECURE),
            getpid() == syscall(SYS_gettid));
}

static void show_auxiliary_vector(char **words)
{
    SHOW(getauxval(AT_PAGESZ));
    SHOW(getauxval(AT_CLKTCK));
    SHOW(getauxval(AT_BASE));
    SHOW(getauxval(AT_PHDR) - (uintptr_t)&__ehdr_start);
    SHOW(getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
    SHOW(getauxval(AT_ENTRY) == (uintptr_t)_start);
    SHOW(memcmp((void *)getauxval(AT_SYSINFO_EHDR), ELFMAG, SELFMAG));
    SHOW(strcmp((char *)getauxval(AT_PLATFORM), "x86_64"));
    SHOW(memcmp((void *)getauxval(AT_RANDOM), (char[16]){0}, 16) != 0);
    SHOW((uintptr_t)words % 16);
    SHOW(words[0] + strlen(words[0]) + 1 == environ[0]);
}

static void write_file(const char *path, const void *bytes, size_t count, mode_t mode)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (write(file, bytes, count) != (ssize_t)count || fchmod(file, mode) || close(file))
        abort();
}

static void run_at(int at, char *path, char **words, int flags)
{
    const pid_t child = CHILD(SHOW(syscall(SYS_execveat, at, path, words, WORDS("A=1"), flags)));

    if (status_of(child, 0))
        dprintf(1, "it failed\n");
}

static void run(char *path, char **words)
{
    run_at(AT_FDCWD, path, words, 0);
}

static void run_script(const char *text)
{
    write_file("script", text, strlen(text), 0755);
    run("./script", WORDS("lost", "kept"));
}

static void scripts(void)
{
    char line[400];

    run_script("#!./it\n");
    run_script("#! \t./it  one  two \t\nthree\n");
    run_script("#!it");
    run_script("#!./it\r\n");
    run_script("#!\n./it");
    run_script("#!./script\n");
    run_script("#!.\n");
    run_script("echo\n");
    run_script("");
    write_file("inner", "#!./it deep\n", 12, 0755);
    run_script("#!inner outer\n");
    (void)snprintf(line, sizeof line, "#!./it %0300d", 0);
    run_script(line);
    (void)snprintf(line, sizeof line, "#!%0300d", 0);
    run_script(line);
}

static void descriptors(void)
{
    const int folder = open(".", O_PATH), marked = open(".", O_PATH | O_CLOEXEC);

    symlink("it", "link");
    run_at(folder, "link", WORDS("x"), 0);
    run_at(folder, "link", WORDS("x"), AT_SYMLINK_NOFOLLOW);
    run_at(open("it", O_RDONLY | O_CLOEXEC), "", WORDS("kept"), AT_EMPTY_PATH);
    run_at(folder, "", WORDS("x"), 0);
    run_at(folder, "it", WORDS("x"), 1);
    run_at(folder, "inner", WORDS("x"), 0);
    run_at(marked, "inner", WORDS("x"), 0);
    run_at(99, "it", WORDS("x"), 0);
}

static void refusals(void)
{
    static char word[(128 << 10) + 1], *many[20], path[400];
    const int writer = open("it", O_WRONLY);

    run("it", WORDS("x"));
    close(writer);
    SHOW(status_of(CHILD(execv("it", WORDS("busy"))), 0));
    SHOW(truncate("it", lseek(open("it", O_RDONLY), 0, SEEK_END)));
    write_file("plain", "#!./it\n", 7, 0644);
    run("plain", NULL);
    run("absent", NULL);
    run("it/", NULL);
    run((char *)8, NULL);
    run("it", (char **)8);
    run("it", WORDS((char *)8));
    run("it", NULL);
    memset(word, 'w', sizeof word - 1);
    run("it", WORDS("x", word));
    run("it", WORDS("x", word + 1));
    memset(path, '/', sizeof path - 1);
    path[0] = '.';
    memcpy(path + 300, "it", 3);
    run(path, WORDS("kept"));
    run(word, NULL);
    for (int i = 0; i < 16; i++)
        many[i] = word + 1;
    setrlimit(RLIMIT_STACK, &(struct rlimit){8 << 20, RLIM_INFINITY});
    run("it", many);
}

static void *execute(void *unused)
{
    execve("it", WORDS("from a thread"), NULL);
    return unused;
}

static void from_threads(void)
{
    start_thread(pause_for_ever, NULL);
    start_thread(execute, NULL);
    execute(NULL);
}

static void from_a_later_thread(void)
{
    result_of(start_thread(execute, NULL));
}

static void keeps(void)
{
    dup2(1, 20);
    dup3(1, 21, O_CLOEXEC);
    (void)signal(SIGUSR1, SIG_IGN);
    (void)signal(SIGUSR2, _exit);
    execv("it", WORDS("kept"));
}

static void show_kept(void)
{
    SHOW(fcntl(20, F_GETFD));
    SHOW(fcntl(21, F_GETFD));
    SHOW(signal(SIGUSR1, SIG_DFL) == SIG_IGN && signal(SIGUSR2, SIG_DFL) == SIG_DFL);
}

static void set_user_id(void)
{
    chown("it", 77, 0);
    chmod("it", 04755);
    setuid(1234);
    run("it", WORDS("x"));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    run("it", WORDS("x"));
}

static void spawns(void)
{
    pid_t child;

    SHOW(posix_spawn(&child, "absent", NULL, NULL, WORDS("x"), NULL));
    posix_spawn(&child, "it", NULL, NULL, WORDS("vector"), WORDS("B=2"));
    SHOW(status_of(child, 0));
}

int main(int count, char **words)
{
    struct stat status;

    if (strcmp(words[0], "vector") == 0) {
        show_auxiliary_vector(words);
    } else if (strcmp(words[0], "kept") == 0) {
        show_kept();
    } else if (strcmp(words[0], "busy") == 0) {
        SHOW(open("it", O_WRONLY));
        SHOW(truncate("it", 0));
    } else if (*words[0] != '/') {
        show_start(count, words);
    } else if (stat(words[0], &status) == 0) {
        const int own = open(words[0], O_RDONLY | O_CLOEXEC);

        write_file("it", mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, own, 0), status.st_size,
                   0755);
        IN_CHILD(spawns);
        IN_CHILD(scripts);
        IN_CHILD(descriptors);
        IN_CHILD(refusals);
        IN_CHILD(from_threads);
        IN_CHILD(from_a_later_thread);
        IN_CHILD(keeps);
        IN_CHILD(set_user_id);
    }
    return 0;
}
