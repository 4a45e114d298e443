/* What one thread can do. It has no thread-local variables, so it must not need FS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <janus.h>
#include <setjmp.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <syslog.h>
#include <unistd.h>

#include "suites.h"
#include "tests/lib/libc/check.h"

static char steps[8];

static void note(char step)
{
    steps[strlen(steps)] = step;
}

__attribute__((constructor(200))) static void later_constructor(void)
{
    note('b');
}

__attribute__((constructor(101))) static void earlier_constructor(void)
{
    note(getenv("colour") ? 'a' : '?');
}

void janus_init(void)
{
    note('c');
}

static void start_order(void)
{
    CHECK(strcmp(steps, "abc") == 0);
}

static bool has_value(const char *key, const char *expected)
{
    const char *value = getenv(key);

    return value && strcmp(value, expected) == 0;
}

static void environment(void)
{
    CHECK(has_value("colour", "dark red") && has_value("empty", "") && has_value("sum", "1+1=2"));
    CHECK(getenv("PATH") == NULL);
    CHECK(setenv("added", "yes", 0) == 0 && unsetenv("empty") == 0);
    CHECK(has_value("added", "yes") && has_value("colour", "dark red") && !getenv("empty"));
}

static void console(void)
{
    struct stat status;

    CHECK(getchar() == EOF && feof(stdin));
    CHECK(isatty(1) && fstat(1, &status) == 0 && S_ISCHR(status.st_mode));
    CHECK_FAILS(write(3, "x", 1), EBADF);
    CHECK(write(1, "", 0) == 0);

    printf("held back, ");
    (void)fputs("stderr is first\n", stderr);
    printf("then stdout\n");
    for (int length = 20; length < 52; length++)
        printf("%0*d\n", length, length);
}

static void missing_services(void)
{
    CHECK(fopen("/etc/shadow", "r") == NULL && errno == ENOENT);
    CHECK_FAILS(socket(AF_PACKET, SOCK_RAW, 0), EAFNOSUPPORT);
    CHECK_FAILS(fork(), ENOSYS);
    CHECK_FAILS(syscall(100000), ENOSYS);
    CHECK(dlopen("libm.so", RTLD_NOW) == NULL);
    CHECK(sysconf(_SC_PAGESIZE) == 4096 && sysconf(_SC_NPROCESSORS_ONLN) == 1);
}

static void system_log(void)
{
    openlog("daemon", LOG_PID, LOG_DAEMON);
    CHECK(setlogmask(LOG_UPTO(LOG_INFO)) == 0xff);
    syslog(LOG_DEBUG, "not wanted");
    errno = EPIPE;
    syslog(LOG_ERR, "%d went wrong: %m", 3);
    closelog();
}

static void system_call_instruction(void)
{
    static const char text[] = "by way of the kernel\n";
    long result = SYS_write;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(1), "S"(text), "d"(sizeof(text) - 1)
                     : "rcx", "r11", "memory");
    CHECK(result == sizeof(text) - 1);
}

static void memory_streams(void)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    CHECK(stream && fprintf(stream, "%5000d", 7) == 5000 && fclose(stream) == 0);
    CHECK(length == 5000 && text[4999] == '7');
    free(text);
}

static __attribute__((noinline)) void jump_from_below(jmp_buf target)
{
    longjmp(target, 7);
}

static void long_jumps(void)
{
    static jmp_buf target;
    static int arrivals;

    switch (setjmp(target)) {
    case 0:
        jump_from_below(target);
        break;
    case 7:
        arrivals++;
        break;
    default:
        break;
    }
    CHECK(arrivals == 1);
}

static void random_bytes(void)
{
    unsigned char first[22] = {0}, second[21] = {0};

    CHECK(getrandom(first, 21, 0) == 21);
    CHECK(getentropy(second, sizeof(second)) == 0);
    CHECK(memcmp(first + 16, second + 16, 5) != 0 && first[21] == 0);
}

int main(int count, char **arguments)
{
    printf("%d argument: %s, then %s\n", count, arguments[0], arguments[1] ? "more" : "null");
    RUN(start_order);
    RUN(environment);
    RUN(console);
    RUN(missing_services);
    RUN(system_log);
    RUN(system_call_instruction);
    RUN(memory_streams);
    RUN(long_jumps);
    RUN(random_bytes);
    run_number_checks();
    run_signal_checks();
    run_time_checks();
    return 0;
}
