/* Options that an instance cannot set still read as on a new socket. sshd asks for its device. */
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

int main(void)
{
    static const int domains[] = {AF_INET, AF_UNIX}, types[] = {SOCK_STREAM, SOCK_DGRAM};
    static const int names[] = {SO_BINDTODEVICE, SO_BINDTOIFINDEX, SO_MARK, SO_DEBUG};

    for (int kind = 0; kind < 4; kind++) {
        const int fd = socket(domains[kind / 2], types[kind % 2], 0);

        for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
            int value[4] = {-1};
            socklen_t length = sizeof value;
            const int error = getsockopt(fd, SOL_SOCKET, names[i], value, &length) ? errno : 0;

            printf("socket %d, option %d: error %d, %u bytes, %d\n", kind, names[i], error, length,
                   value[0]);
        }
    }
    return 0;
}
