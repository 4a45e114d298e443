/* On Linux, its argument is a folder to work in. */
#include "tests.h"

int main(int argc, char **argv)
{
    char folder[256];

    /* Root may do anything. */
    CHECK(getuid() != 0 || (setgid(65534) == 0 && setuid(65534) == 0));
    (void)snprintf(folder, sizeof(folder), "%s/XXXXXX", argc > 1 ? argv[1] : "/tmp");
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    umask(022);
    test_names();
    test_contents();
    test_locks();
    puts("all passed that Linux does");
    if (argc <= 1) {
        test_image();
        test_room();
        puts("all passed");
    }
    return 0;
}
