/* Loads a program from one of its own files, and runs it twice. */
#include <fcntl.h>
#include <janus/programs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

int main(void)
{
    const int file = open("/job.elf", O_RDONLY);
    const size_t bytes = lseek(file, 0, SEEK_END);
    const void *elf = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    struct janus_refusal refusal;

    CHECK(elf != MAP_FAILED);
    const long program = janus_load_program("job", elf, bytes, &refusal);

    for (int round = 0; round < 2; round++) {
        uint32_t job = 0;
        uint8_t status = 0;

        CHECK(program >= 0 && control_create_from(program, &job) == 0);
        CHECK(control_await_gone(job, JANUS_FOREVER, &status) == 0 && status == 0);
        CHECK(control_delete(job, JANUS_FOREVER) == 0);
    }
    return 0;
}
