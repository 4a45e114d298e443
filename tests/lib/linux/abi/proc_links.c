/* The links of /proc and /dev, and what kind of file system each is. */
#include <dirent.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "file_show.h"

static char here[4096];

static const char *text_of(const char *link)
{
    static char text[4096];
    const ssize_t length = readlink(link, text, sizeof text - 1);

    if (length < 0)
        return strerror(errno);
    text[length] = '\0';
    return strncmp(text, here, strlen(here)) ? text : text + strlen(here);
}

static const char *link_to(int descriptor)
{
    static char link[64];

    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return link;
}

static int is_named_by_inode(int descriptor, const char *kind)
{
    struct stat status;
    char expected[64];

    MUST(stat(link_to(descriptor), &status));
    snprintf(expected, sizeof expected, "%s:[%lu]", kind, status.st_ino);
    return !strcmp(text_of(link_to(descriptor)), expected);
}

static void names(void)
{
    char bytes[8] = "";

    MUST(mkdir("folder", 0777));
    const int file = make_file("folder/file", 0600), folder = open("folder", O_PATH);

    MUST(write(file, "kept", 4));
    puts(text_of(link_to(file)));
    MUST(rename("folder/file", "folder/other") | rename("folder", "moved"));
    puts(text_of(link_to(file)));
    puts(text_of(link_to(folder)));
    SHOW(faccessat(open(link_to(folder), O_RDONLY), "other", F_OK, 0));
    MUST(link("moved/other", "second") | unlink("second"));
    puts(text_of(link_to(file)));
    MUST(unlink("moved/other"));
    puts(text_of(link_to(file)));
    SHOW(read(open(link_to(file), O_RDONLY), bytes, sizeof bytes));
    SHOW(open(link_to(file), O_RDONLY | O_NOFOLLOW));
    puts(text_of(link_to(memfd_create("scratch", 0))));
    puts(text_of(link_to(open("/proc/uptime", O_RDONLY))));
    puts(text_of(link_to(0)));
    puts(text_of(link_to(999)));
    puts(text_of("/proc/self/fd/00"));
    MUST(chdir("moved"));
    puts(text_of("/proc/self/cwd"));
    MUST(rmdir("../moved"));
    puts(text_of("/proc/self/cwd"));
    puts(text_of("/proc/self/root"));
}

static void streams(void)
{
    struct stat status;
    int ends[2];
    char byte;

    MUST(pipe(ends));
    SHOW(is_named_by_inode(ends[0], "pipe"));
    SHOW(is_named_by_inode(socket(AF_UNIX, SOCK_STREAM, 0), "socket"));
    SHOW(open(link_to(socket(AF_UNIX, SOCK_STREAM, 0)), O_RDWR));
    SHOW(lstat(link_to(ends[1]), &status) ?: (int)status.st_mode);
    const int again = open(link_to(ends[0]), O_RDONLY | O_NONBLOCK);

    SHOW(read(again, &byte, 1));
    SHOW(fcntl(ends[0], F_GETFL) & O_NONBLOCK);
    SHOW(write(open(link_to(ends[0]), O_WRONLY), "x", 1));
    SHOW(read(ends[0], &byte, 1));
    SHOW(write(open("/dev/stdout", O_WRONLY | O_CREAT | O_APPEND, 0666), "through\n", 8));
}

static void list_descriptors(void)
{
    MUST(close_range(3, ~0U, 0) | dup2(0, 70));
    DIR *folder = opendir("/dev/fd");

    for (struct dirent *each; (each = readdir(folder));)
        printf("%s:%d ", each->d_name, each->d_type);
    puts("");
}

static void as_another_user(void)
{
    char link[64];

    MUST(setuid(1001));
    snprintf(link, sizeof link, "/proc/%d/cwd", getppid());
    puts(text_of(link));
    snprintf(link, sizeof link, "/proc/%d/environ", getppid());
    SHOW(open(link, O_RDONLY));
    puts(text_of(link_to(0)));
}

static long magic_of(const char *path)
{
    struct statfs system;

    return statfs(path, &system) ?: system.f_type;
}

int main(int count, char **words)
{
    char expected[64];

    (void)count;
    MUST(getcwd(here, sizeof here) ? 0 : -1);
    SHOW(!strcmp(text_of("/proc/self/exe"), words[0]));
    SHOW(number_in(text_of("/proc/self")) == getpid());
    snprintf(expected, sizeof expected, "%d/task/%d", getpid(), gettid());
    SHOW(!strcmp(text_of("/proc/thread-self"), expected));
    SHOW(access("/proc/thread-self/../../status", R_OK));
    SHOW(access("/proc/self/exe/", F_OK));
    SHOW(access("/proc/4000000", F_OK));
    SHOW(mkdir("/proc/self/fd/new", 0777) < 0);
    SHOW(unlink("/proc/uptime") < 0);
    SHOW(rename("/proc/uptime", "uptime"));
    SHOW(link("/proc/uptime", "uptime"));
    SHOW(magic_of("/proc/self"));
    SHOW(magic_of("/sys/devices"));
    SHOW(magic_of("/dev/pts"));
    SHOW(magic_of("/dev/shm"));
    return in_child(list_descriptors) | in_child(streams) | in_child(as_another_user) |
           in_child(names);
}
