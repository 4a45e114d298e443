/* Extended attributes. The host's file system must have those of users. */
#include <sys/xattr.h>

#include "file_show.h"

static char bytes[1 << 17];
static void *volatile nowhere = (void *)8;

static void as_another_user(void)
{
    MUST(setuid(1001));
    SHOW(getxattr("file", "user.a", NULL, 0));
    SHOW(setxattr("file", "user.a", "", 0, 0));
    SHOW(removexattr("file", "user.a"));
    SHOW(getxattr("file", "trusted.t", NULL, 0));
    SHOW(setxattr("file", "trusted.t", "", 0, 0));
    SHOW(listxattr("file", NULL, 0));
    SHOW(setxattr("sticky", "user.a", "", 0, 0));
}

int main(void)
{
    const int file = make_file("file", 0644);

    MUST(symlink("file", "link") | mkdir("sticky", 0) | chmod("sticky", 01777));
    SHOW(listxattr("file", bytes, sizeof bytes));
    SHOW(getxattr("file", "user.a", bytes, sizeof bytes));
    SHOW(setxattr("file", "user.a", "one", 3, XATTR_REPLACE));
    SHOW(setxattr("link", "user.a", "one", 3, XATTR_CREATE));
    SHOW(setxattr("file", "user.a", "two", 3, XATTR_CREATE));
    SHOW(fsetxattr(file, "user.a", "three", 5, XATTR_REPLACE));
    SHOW(fsetxattr(file, "user.empty", NULL, 0, 0));
    SHOW(fsetxattr(file, "trusted.t", "t", 1, 0));
    SHOW(fsetxattr(file, "user.a", nowhere, 5, 0));
    SHOW(fgetxattr(file, "user.a", bytes, 4));
    SHOW(fgetxattr(file, "user.a", bytes, sizeof bytes));
    puts(bytes);
    SHOW(flistxattr(file, bytes, 3));
    SHOW(flistxattr(file, bytes, sizeof bytes));
    SHOW(llistxattr("link", NULL, 0));
    SHOW(lsetxattr("link", "user.a", "", 0, 0));
    SHOW(lgetxattr("link", "user.a", NULL, 0));
    SHOW(setxattr("file", "", "", 0, 0));
    SHOW(setxattr("file", "user.", "", 0, 0));
    SHOW(setxattr("file", "other.a", "", 0, 0));
    SHOW(setxattr("file", "user.a", "", 0, 4));
    SHOW(setxattr("file", "user.a", bytes, 65537, 0));
    SHOW(getxattr("/proc/uptime", "user.a", NULL, 0));
    in_child(as_another_user);
    SHOW(removexattr("file", "user.empty"));
    SHOW(removexattr("file", "user.empty"));
    MUST(close(file) | rename("file", "moved"));
    SHOW(getxattr("moved", "user.a", NULL, 0));
    MUST(unlink("moved"));
    SHOW(flistxattr(make_file("moved", 0644), NULL, 0));
}
