/* Prints the files below /top that a file with mounts gives, each with its text. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/lib/libc/check.h"
#include "tests/lib/posix/host/host.h"

static void print_folder(const char *path)
{
    const long folder = CALL(open, path, O_RDONLY);
    struct dirent64 entry;

    /* There is room for one name of up to four bytes. */
    while (CALL(getdents64, folder, &entry, 24) > 0) {
        char below[256], text[64] = "";

        CHECK(snprintf(below, sizeof below, "%s/%s", path, entry.d_name) < (int)sizeof below);
        if (entry.d_type == DT_DIR) {
            if (entry.d_name[0] != '.')
                print_folder(below);
            continue;
        }
        CHECK((entry.d_type == DT_LNK ? CALL(readlink, below, text, sizeof text - 1)
                                      : CALL(read, CALL(open, below, O_RDONLY), text, 63)) > 0);
        printf("%s %s%s\n", below, entry.d_type == DT_LNK ? "-> " : "", text);
    }
}

int main(int argc, char **argv)
{
    struct stat status;
    const int mounts = argc == 2 ? open(argv[1], O_RDONLY) : -1;

    CHECK(fstat(mounts, &status) == 0);
    host_mounts = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, mounts, 0);
    print_folder("/top");
    CHECK(CALL(write, CALL(open, "/dev/null", O_WRONLY), "x", 1) == 1);
    return 0;
}
