#include <limits.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tests.h"

enum {
    NO_REPLACING = 1,
    EXCHANGING = 2
};

static void paths_fail_as_on_linux(void)
{
    static char name[PATH_MAX + 1];

    put("a file, é", "text");
    CHECK(mkdir("folder/", 0777) == 0 && status_of("folder").st_mode == (S_IFDIR | 0755));
    CHECK(holds(".//folder/../a file, é", "text"));
    CHECK_FAILS(open("", O_RDONLY), ENOENT);
    CHECK_FAILS(open("a file, é/", O_RDONLY), ENOTDIR);
    CHECK_FAILS(open("a file, é/.", O_RDONLY), ENOTDIR);
    CHECK_FAILS(open("new/", O_CREAT | O_WRONLY, 0600), EISDIR);
    CHECK_FAILS(open("folder", O_WRONLY), EISDIR);
    CHECK_FAILS(open("missing/../folder", O_RDONLY), ENOENT);
    CHECK_FAILS(mkdir("folder/.", 0777), EEXIST);
    CHECK_FAILS(rmdir("folder/."), EINVAL);
    CHECK_FAILS(rmdir("folder/.."), ENOTEMPTY);
    CHECK_FAILS(unlink("folder"), EISDIR);
    CHECK_FAILS(rmdir("a file, é"), ENOTDIR);
    memset(name, 'n', NAME_MAX);
    CHECK(mkdir(name, 0700) == 0 && rmdir(name) == 0);
    name[NAME_MAX] = 'n';
    CHECK_FAILS(mkdir(name, 0700), ENAMETOOLONG);
    memset(name, '/', PATH_MAX - 1);
    CHECK(access(name, F_OK) == 0);
    name[PATH_MAX - 1] = '/';
    CHECK_FAILS(access(name, F_OK), ENAMETOOLONG);
}

static void links_lead_to_files(void)
{
    char text[8] = {0}, target[32];

    put("first", "one");
    CHECK(link("first", "second") == 0 && status_of("first").st_nlink == 2);
    CHECK(unlink("first") == 0 && holds("second", "one") && status_of("second").st_nlink == 1);
    CHECK_FAILS(link("folder", "third"), EPERM);
    CHECK(symlink("made", "dangling") == 0 && readlink("dangling", text, 3) == 3);
    CHECK(!strcmp(text, "mad"));
    CHECK_FAILS(open("dangling", O_CREAT | O_EXCL | O_WRONLY, 0600), EEXIST);
    CHECK_FAILS(open("dangling", O_RDONLY | O_NOFOLLOW), ELOOP);
    put("dangling", "through");
    CHECK(holds("made", "through"));
    CHECK(symlink("folder/", "chain0") == 0);
    for (int i = 1; i <= 40; i++) {
        (void)snprintf(target, sizeof(target), "chain%d/.", i - 1);
        CHECK(symlink(target, numbered("chain", i)) == 0);
    }
    CHECK(holds("chain39/../made", "through") && S_ISDIR(status_of("chain0/").st_mode));
    CHECK_FAILS(access("chain40", F_OK), ELOOP);
}

static void rename_has_all_its_cases(void)
{
    CHECK(mkdir("up", 0777) == 0 && mkdir("up/down", 0777) == 0 && mkdir("empty", 0777) == 0);
    put("up/down/file", "deep");
    put("plain", "plain");
    CHECK_FAILS(rename("up", "up/down/in"), EINVAL);
    CHECK_FAILS(rename("up/down/file", "up"), ENOTEMPTY);
    CHECK_FAILS(rename("empty", "up"), ENOTEMPTY);
    CHECK_FAILS(rename("plain", "empty"), EISDIR);
    CHECK_FAILS(rename("empty", "plain"), ENOTDIR);
    CHECK_FAILS(rename_with("plain", "made", NO_REPLACING), EEXIST);
    CHECK_FAILS(rename_with("plain", "missing", EXCHANGING), ENOENT);
    CHECK(link("plain", "twin") == 0 && rename("plain", "twin") == 0 && holds("plain", "plain"));
    CHECK(status_of("up").st_nlink == 3 && rename_with("plain", "up/down", EXCHANGING) == 0);
    CHECK(status_of("up").st_nlink == 2 && holds("plain/file", "deep") &&
          holds("up/down", "plain"));
    CHECK(rename("plain", "empty") == 0 && holds("empty/../empty/file", "deep"));
}

static void permissions_bind_the_owner(void)
{
    CHECK(umask(077) == 022 && mkdir("closed", 0777) == 0 && umask(022) == 077);
    CHECK(status_of("closed").st_mode == (S_IFDIR | 0700));
    int file = open("closed/file", O_CREAT | O_RDWR, 0);

    CHECK(write(file, "x", 1) == 1 && close(file) == 0);
    CHECK_FAILS(open("closed/file", O_RDONLY), EACCES);
    CHECK(chmod("closed/file", 06755) == 0 && access("closed/file", R_OK | X_OK) == 0);
    put("closed/file", "written");
    CHECK(status_of("closed/file").st_mode == (S_IFREG | 0755));
    CHECK_FAILS(chown("closed/file", 0, 0), EPERM);
    CHECK(chmod("closed", 0500) == 0);
    CHECK_FAILS(unlink("closed/file"), EACCES);
    CHECK(chmod("closed", 0600) == 0);
    CHECK_FAILS(access("closed/file", F_OK), EACCES);
    CHECK(chmod("closed", 0700) == 0);
    CHECK(fchmodat(AT_FDCWD, "closed/file", 0400, AT_SYMLINK_NOFOLLOW) == 0);
    CHECK_FAILS(truncate("closed/file", 0), EACCES);
}

static void a_listing_survives_changes(void)
{
    enum {
        COUNT = 3000
    };
    long seen = 0;

    CHECK(mkdir("many", 0777) == 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(mknod(numbered("many/", i), 0600, 0) == 0);
    DIR *folder = opendir("many");

    for (int i = 0; i < COUNT / 2; i++)
        CHECK(readdir(folder));
    const long middle = telldir(folder);
    const ino_t next = readdir(folder)->d_ino;

    seekdir(folder, middle);
    CHECK(readdir(folder)->d_ino == next);
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type == DT_REG)
            seen += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    }
    CHECK(seen == COUNT && rmdir("many") == 0 && status_of_open(dirfd(folder)).st_nlink == 0);
    CHECK_FAILS(mkdirat(dirfd(folder), "late", 0700), ENOENT);
    CHECK(closedir(folder) == 0);
}

static void *go_deep(void *unused)
{
    enum {
        DEPTH = 3000
    };
    static char path[PATH_MAX];
    int start = open(".", O_PATH);

    for (int i = 0; i < DEPTH; i++)
        CHECK(mkdir("d", 0700) == 0 && chdir("d") == 0);
    CHECK_FAILS(syscall(SYS_getcwd, path, sizeof(path)), ENAMETOOLONG);
    int bottom = open(".", O_PATH);

    /* Each removed folder is held by the one below it, until the last is closed. */
    for (int i = 0; i < DEPTH; i++)
        CHECK(chdir("..") == 0 && rmdir("d") == 0);
    CHECK(fchdir(bottom) == 0);
    CHECK_FAILS(syscall(SYS_getcwd, path, sizeof(path)), ENOENT);
    CHECK(close(bottom) == 0 && fchdir(start) == 0 && close(start) == 0);
    CHECK(chdir("up") == 0 && rename("../up", "../moved") == 0 && getcwd(path, sizeof(path)));
    CHECK(!strcmp(strrchr(path, '/'), "/moved") && chdir("..") == 0);
    return unused;
}

static void a_deep_tree_needs_little_stack(void)
{
    pthread_attr_t small;
    pthread_t thread;

    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
    CHECK(!pthread_create(&thread, &small, go_deep, NULL) && !pthread_join(thread, NULL));
}

static void pipes_and_sockets_have_names(void)
{
    const struct sockaddr_un address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_DGRAM, 0);
    char byte = 0;

    CHECK(mkfifo("fifo", 0666) == 0);
    CHECK_FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
    int in = open("fifo", O_RDONLY | O_NONBLOCK), out = open("fifo", O_WRONLY);

    CHECK(fchmod(out, 0600) == 0 && status_of("fifo").st_mode == (S_IFIFO | 0600));
    CHECK(unlink("fifo") == 0 && write(out, "f", 1) == 1 && read(in, &byte, 1) == 1 && byte == 'f');
    CHECK(bind(server, (void *)&address, sizeof(address)) == 0);
    CHECK(S_ISSOCK(status_of("socket").st_mode));
    CHECK_FAILS(open("socket", O_RDONLY), ENXIO);
    CHECK(sendto(server, "s", 1, 0, (void *)&address, sizeof(address)) == 1);
    CHECK(read(server, &byte, 1) == 1 && byte == 's');
    CHECK(close(in) == 0 && close(out) == 0 && close(server) == 0);
}

static void devices_are_there(void)
{
    int zero = open("/dev/zero", O_RDONLY), noise = open("/dev/urandom", O_RDONLY);
    int full = open("/dev/full", O_WRONLY), ends[2];
    uint64_t words[100] = {1};
    char name[32];

    put("/dev/null", "gone");
    CHECK(holds("/dev/null", "") && read(zero, words, 8) == 8 && words[0] == 0);
    CHECK(read(noise, words, sizeof(words)) == sizeof(words) && words[99] && words[0] != words[32]);
    CHECK_FAILS(write(full, "x", 1), ENOSPC);
    (void)snprintf(name, sizeof(name), "/janus-test-%llx", (unsigned long long)words[0]);
    CHECK(close(shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600)) == 0 && shm_unlink(name) == 0);
    CHECK(pipe(ends) == 0);
    put(numbered("/dev/fd/", ends[1]), "by name");
    CHECK(holds(numbered("/proc/self/fd/", ends[0]), "by name"));
    CHECK(!close(zero) && !close(noise) && !close(full) && !close(ends[0]) && !close(ends[1]));
}

static void a_descriptor_links_to_its_folder(void)
{
    char link[PATH_MAX] = {0}, path[PATH_MAX];
    int folder = open("empty", O_RDONLY);

    CHECK(S_ISLNK(status_of(numbered("/dev/fd/", folder)).st_mode) && realpath("empty", path));
    CHECK(readlink(numbered("/proc/self/fd/", folder), link, sizeof(link)) > 0);
    CHECK(!strcmp(link, path) && count_names(numbered("/dev/fd/", folder)) == 1);
    CHECK(close(folder) == 0);
}

void test_names(void)
{
    RUN(paths_fail_as_on_linux);
    RUN(links_lead_to_files);
    RUN(rename_has_all_its_cases);
    RUN(permissions_bind_the_owner);
    RUN(a_listing_survives_changes);
    RUN(a_deep_tree_needs_little_stack);
    RUN(pipes_and_sockets_have_names);
    RUN(devices_are_there);
    RUN(a_descriptor_links_to_its_folder);
}
