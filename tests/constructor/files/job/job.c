/* Prints the start of its files, and ends with one of them changed and still mapped. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static char *first_line(const char *path)
{
    char *text = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);

    CHECK(text != MAP_FAILED);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

int main(void)
{
    char *hosts = first_line("/etc/hosts");

    printf("%s; %s; %ld left\n", hosts, first_line("/etc/resolv.conf"), sysconf(_SC_AVPHYS_PAGES));
    hosts[0] = '?';
    return 0;
}
