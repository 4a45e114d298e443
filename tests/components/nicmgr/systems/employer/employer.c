/* Makes two jobs in one place, and goes on with the first one's connection once the second runs. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <janus/programs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static long load_job(void)
{
    const int file = open("/job.elf", O_RDONLY);
    const size_t bytes = lseek(file, 0, SEEK_END);
    struct janus_refusal refusal;

    return janus_load_program("job", mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0), bytes,
                              &refusal);
}

int main(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const long program = load_job();
    int earlier = -1;

    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) + listen(listener, 1) == 0);
    for (int round = 0; round < 2; round++) {
        socklen_t length = sizeof address;
        uint32_t job = 0;
        uint8_t status = 0;

        CHECK(program >= 0 && control_create_from(program, &job) == 0);
        const int link = accept(listener, (struct sockaddr *)&address, &length);

        printf("called from %s\n", inet_ntoa(address.sin_addr));
        if (earlier >= 0) {
            CHECK(write(earlier, "s", 1) == 1);
            CHECK_FAILS(read(earlier, &status, 1), ECONNRESET);
        }
        CHECK(write(link, "g", 1) == 1 && control_await_gone(job, JANUS_FOREVER, &status) == 0);
        CHECK(control_delete(job, JANUS_FOREVER) == 0);
        earlier = link;
    }
    puts("done");
}
