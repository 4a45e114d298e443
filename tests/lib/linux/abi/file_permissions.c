/* Owners, root's privileges, sticky and setgid folders, the real ids, and chroot. */
#include <linux/capability.h>
#include <sys/syscall.h>

#include "file_show.h"

enum {
    ANN = 1001,
    BOB = 1002,
    STAFF = 50,
    CLUB = 60,
    OTHERS = 70,
};

static void describe(const char *path)
{
    struct stat status;

    MUST(lstat(path, &status));
    printf("%s: %o %u:%u\n", path, status.st_mode, status.st_uid, status.st_gid);
}

static void make(const char *path, mode_t mode, uid_t user, gid_t group)
{
    MUST(S_ISDIR(mode) ? mkdir(path, 0) : close(make_file(path, 0)));
    MUST(chown(path, user, group));
    MUST(chmod(path, mode & 07777));
}

static int opens(const char *path, int flags)
{
    const int file = open(path, flags, 0666);

    return file < 0 ? file : close(file);
}

static void become_ann(void)
{
    MUST(setgroups(1, (gid_t[]){CLUB}));
    MUST(setgid(STAFF));
    MUST(setuid(ANN));
}

static void as_root(void)
{
    SHOW(opens("none", O_RDWR));
    SHOW(access("none", X_OK));
    SHOW(access("others-run", X_OK));
    SHOW(opens("closed/inner", O_RDWR));
    SHOW(write(open("setuid", O_WRONLY), "x", 1));
    describe("setuid");
    make("given", 06755, 0, 0);
    SHOW(chown("given", BOB, -1));
    describe("given");
    SHOW(symlink("given", "link") || lchown("link", ANN, CLUB));
    describe("link");
    describe("given");
}

static void reading_and_writing(void)
{
    become_ann();
    SHOW(opens("none", O_RDONLY));
    SHOW(opens("club", O_RDONLY));
    SHOW(opens("club", O_WRONLY));
    SHOW(opens("club", O_RDONLY | O_NOATIME));
    SHOW(opens("not-club", O_RDONLY));
    SHOW(opens("not-ann", O_RDONLY));
    SHOW(opens("closed/inner", O_RDONLY));
    SHOW(chdir("closed"));
    SHOW(truncate("club", 0));
    SHOW(write(open("setuid", O_WRONLY), "x", 1));
    describe("setuid");
    SHOW(chroot("."));
}

static void changing(void)
{
    const struct timespec times[2] = {{5, 0}, {6, 0}};

    become_ann();
    SHOW(chmod("club", 0777));
    SHOW(chown("club", ANN, -1));
    SHOW(chown("club", -1, -1));
    SHOW(chown("ann", BOB, -1));
    SHOW(chmod("ann", 02755));
    describe("ann");
    SHOW(chown("ann", ANN, CLUB));
    SHOW(chown("ann", -1, OTHERS));
    SHOW(chmod("ann", 02755));
    describe("ann");
    SHOW(utimensat(AT_FDCWD, "club", NULL, 0));
    SHOW(utimensat(AT_FDCWD, "anyone", NULL, 0));
    SHOW(utimensat(AT_FDCWD, "anyone", times, 0));
    SHOW(utimensat(AT_FDCWD, "ann", times, 0));
}

static void naming(void)
{
    become_ann();
    SHOW(opens("sticky/mine", O_CREAT | O_WRONLY));
    describe("sticky/mine");
    SHOW(unlink("sticky/bob"));
    SHOW(rename("sticky/bob", "sticky/taken"));
    SHOW(rename("sticky/mine", "sticky/bob"));
    SHOW(unlink("sticky/mine"));
    SHOW(unlink("anns-sticky/bob"));
    SHOW(mkdir("closed/new", 0777));
    SHOW(mkdir("shared/folder", 0777));
    SHOW(mknod("shared/file", S_IFREG | 02775, 0));
    SHOW(symlink("file", "shared/link"));
    describe("shared/folder");
    describe("shared/file");
    describe("shared/link");
}

static void with_two_users(void)
{
    MUST(setresuid(ANN, 0, 0));
    SHOW(access("none", R_OK));
    SHOW(access("closed/inner", F_OK));
    SHOW(faccessat(AT_FDCWD, "none", R_OK, AT_EACCESS));
    MUST(setresuid(0, ANN, 0));
    SHOW(access("none", R_OK));
    SHOW(faccessat(AT_FDCWD, "none", R_OK, AT_EACCESS));
}

static void with_one_capability(void)
{
    struct __user_cap_header_struct version = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {
        {1 << CAP_DAC_READ_SEARCH, 1 << CAP_DAC_READ_SEARCH, 0}};

    MUST(syscall(SYS_capset, &version, sets));
    SHOW(opens("none", O_RDONLY));
    SHOW(opens("none", O_WRONLY));
    SHOW(opens("closed/inner", O_RDWR));
    SHOW(chmod("none", 0));
    SHOW(chown("none", 0, 0));
    SHOW(chroot("."));
}

static void show_place(void)
{
    char path[64];

    puts(getcwd(path, sizeof path));
}

static void in_a_jail(void)
{
    MUST(symlink("/inner", "closed/absolute"));
    SHOW(chroot("none"));
    SHOW(chroot("closed"));
    SHOW(getcwd((char[4096]){0}, 4096) ? 0 : -1);
    MUST(chdir("/"));
    SHOW(access("/inner", F_OK));
    SHOW(access("/../../inner", F_OK));
    SHOW(access("absolute", F_OK));
    SHOW(access("../none", F_OK));
    SHOW(mkdir("/below", 0777) || chdir("below"));
    SHOW(in_child(show_place));
}

int main(void)
{
    make("none", 0, BOB, OTHERS);
    make("others-run", 0001, BOB, OTHERS);
    make("club", 0640, BOB, CLUB);
    make("not-club", 0604, BOB, CLUB);
    make("not-ann", 0066, ANN, STAFF);
    make("ann", 0644, ANN, OTHERS);
    make("anyone", 0666, BOB, OTHERS);
    make("setuid", 06777, BOB, OTHERS);
    make("closed", S_IFDIR | 0700, BOB, OTHERS);
    make("closed/inner", 0666, BOB, OTHERS);
    make("sticky", S_IFDIR | 01777, 0, 0);
    make("sticky/bob", 0666, BOB, OTHERS);
    make("anns-sticky", S_IFDIR | 01777, ANN, 0);
    make("anns-sticky/bob", 0600, BOB, OTHERS);
    make("shared", S_IFDIR | 02777, BOB, OTHERS);
    return in_child(as_root) | in_child(reading_and_writing) | in_child(changing) |
           in_child(naming) | in_child(with_two_users) | in_child(with_one_capability) |
           in_child(in_a_jail);
}
