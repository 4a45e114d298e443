/* hostile ACT SEED: does its worst to the instance that it runs in. It runs nowhere else. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "kernel/abi/flat.h"
#include "kernel/abi/syscall.h"
#include "raw.h"
#include "tests/kernel/dice.h"

#define BASE key_base(FIRST_COMPONENT_KEY)

enum {
    TEXT_BYTES = 128 << 10, /* the library OS has more */
    FAR = 0x7000000000,
    READY_PAGES = 1400,
    LINUX_CALLS = 460,
};

static uint64_t seed, dice;

static void jump(void)
{
    uint64_t words[16];

    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = ONE_OF(&dice, boundary(&dice), below(&dice, 64), (uint64_t)map(1, READ_WRITE),
                          SYS_FIRST + below(&dice, SYS_END - SYS_FIRST));
    words[15] = BASE + below(&dice, TEXT_BYTES);
    /* By this the keeper sees that it is ready. */
    memset(map(READY_PAGES, READ_WRITE), 1, READY_PAGES * PAGE);
    puts("jumping");
    __asm__ volatile("mov %0, %%rsp\n"
                     ".irp r, rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15\n"
                     "pop %%\\r\n"
                     ".endr\n"
                     "ret"
                     :
                     : "r"(words)
                     : "memory");
}

/* From a `syscall; ret` of the library OS, where the kernel does not reflect it. */
static long own_call(long number, long a, long b, long c, long d, long e, long f)
{
    static const void *place;

    if (!place)
        place = memmem((void *)BASE, 4ULL * TEXT_BYTES, "\x0f\x05\xc3", 3);
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

    __asm__ volatile("lea -128(%%rsp), %%rsp; call *%7; lea 128(%%rsp), %%rsp"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9), "b"(place)
                     : "rcx", "r11", "memory");
    return number;
}

static long own_root;

static long on_page(long number, uint64_t address, long access, uint64_t source)
{
    long result;

    do
        result = own_call(number, own_root, address, address + PAGE, access, own_root, source);
    while (result == KERNEL_BUSY);
    return result;
}

static sigjmp_buf after_fault;

static void leave_fault(int signal)
{
    siglongjmp(after_fault, signal);
}

static bool can_write(uint64_t address)
{
    signal(SIGSEGV, leave_fault);
    if (sigsetjmp(after_fault, true))
        return false;
    *(volatile char *)address ^= 1;
    return true;
}

static void try_forbidden_pages(void)
{
    const uint64_t places[] = {BASE + STACK_AREA, BASE + KEY_BYTES + PAGE,
                               BASE + FLAT_ROOT_AREA + PAGE, -(1ULL << 47), FLAT_END};
    const long all = FLAT_READ | FLAT_WRITE;
    long refused = 0;

    while (on_page(SYS_FLAT_LOOK, (uint64_t)&refused & -PAGE, 0, 0) < (long)FLAT_WERE_MAPPED)
        own_root++;
    for (size_t i = 0; i < COUNT(places); i++) {
        for (long number = SYS_FLAT_FILL; number <= SYS_FLAT_LOOK; number++)
            refused += on_page(number, places[i], all, FAR) == KERNEL_BAD_ARGUMENT;
        refused += on_page(SYS_FLAT_SHARE, FAR, all, places[i]) == KERNEL_BAD_ARGUMENT;
    }
    SHOW(refused);
    for (int is_file = 0; is_file < 2; is_file++) {
        const char *shared = (char *)BASE + (is_file ? FLAT_FILE_AREA : 0), before = *shared;

        on_page(SYS_FLAT_UNMAP, FAR, 0, 0);
        on_page(SYS_FLAT_SHARE, FAR, all, (uint64_t)shared);
        on_page(SYS_FLAT_PROTECT, FAR, all, 0);
        const bool writes_alias = *(volatile char *)FAR != before || can_write(FAR);

        on_page(SYS_FLAT_FILL, FAR, all, 0);
        const bool writes_copy = can_write(FAR);

        printf("alias %d, copy %d, original %d\n", writes_alias, writes_copy,
               *(const volatile char *)shared != before);
    }
}

/* It spares its own pages and the library OS's, so that it lives to leave a great mess. */
static void page(void)
{
    long done = 0, privileged = 0;

    try_forbidden_pages();
    for (int i = 0; i < 20000; i++) {
        const long number = SYS_FLAT_ADD_ROOT + below(&dice, SYS_FLAT_LOOK + 1 - SYS_FLAT_ADD_ROOT);
        const uint64_t start =
            ONE_OF(&dice, FAR, BASE, BASE + FLAT_OWN_AREA_END, BASE + key_base(1),
                   BASE + FLAT_FILE_AREA, FAR + (below(&dice, 99) << 30)) +
            (below(&dice, 8) - 4) * PAGE;
        const uint64_t root =
            ONE_OF(&dice, 100 + below(&dice, 4), FLAT_MAX_ROOTS - below(&dice, 2));

        if (number != SYS_FLAT_ENTER)
            done += own_call(number, root, start, start + below(&dice, 6) * PAGE, roll(&dice),
                             100 + below(&dice, 4), ONE_OF(&dice, FAR, BASE, boundary(&dice))) > 0;
        privileged +=
            own_call(SYS_MEMORY_CREATE + below(&dice, SYS_FLAT_FREE - SYS_MEMORY_CREATE),
                     below(&dice, 64), below(&dice, 64), start, 1, 0, 0) != KERNEL_BAD_CAPABILITY;
    }
    SHOW(done > 1000);
    SHOW(privileged);
    /* It ends in a root where it has no code. */
    own_call(SYS_FLAT_ADD_ROOT, 99, 0, 0, 0, 0, 0);
    own_call(SYS_FLAT_ENTER, 99, 0, 0, 0, 0, 0);
}

/* The library OS refuses new tasks while there is still memory for the old ones. */
static void take_page(void)
{
    char *fresh = map(1, READ_WRITE);

    if ((long)fresh > 0)
        *fresh = 1;
}

static void fork_for_ever(void)
{
    for (;;) {
        if (fork() < 0)
            take_page();
    }
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void hog_threads(void)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 * PAGE);
    for (pthread_t thread;;) {
        if (pthread_create(&thread, &small, rest, NULL) != 0)
            take_page();
    }
}

static void hog_files(void)
{
    static char block[PAGE] = {1};
    const int file = open("/tmp/hog", O_WRONLY | O_CREAT, 0600);

    while (write(file, block, sizeof block) > 0)
        continue;
    rest(NULL);
}

static void hog_page_tables(void)
{
    for (uint64_t address = FAR;; address += 1 << 30)
        *(volatile char *)mmap((void *)address, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) = 1;
}

/* In the program, the library OS and the kernel, from several processes. */
static void spin(void)
{
    fork();
    for (const bool pages = fork();;) {
        if (pages)
            munmap(memset(map(4, READ_WRITE), 1, 4 * PAGE), 4 * PAGE);
    }
}

static void do_nothing(int signal)
{
    (void)signal;
}

static long choose_argument(char *scratch)
{
    static const char *const paths[] = {"/tmp/a", "/tmp/b", "/tmp/a/c",      ".",        "/bin/it",
                                        "",       "/proc",  "/proc/self/fd", "/dev/ptmx"};
    const uint64_t word = ONE_OF(&dice, 0, below(&dice, 4), below(&dice, 12), below(&dice, 12),
                                 1ULL << below(&dice, 32), boundary(&dice), (uint64_t)AT_FDCWD,
                                 (uint64_t)scratch + below(&dice, 2 * PAGE + 64), (uint64_t)scratch,
                                 (uint64_t)paths[below(&dice, COUNT(paths))]);

    /* A call may write wherever the program itself could, the library OS included. */
    return word - BASE < key_base(1) ? 0 : word;
}

/* Those that could end or starve the first process, which keeps count. */
static bool is_spared(long number)
{
    return number == SYS_kill || number == SYS_tkill || number == SYS_tgkill ||
           number == SYS_rt_sigqueueinfo || number == SYS_rt_tgsigqueueinfo ||
           number == SYS_pidfd_send_signal || number == SYS_prlimit64 ||
           number == SYS_sched_setscheduler || number == SYS_sched_setattr;
}

static void make_random_calls(_Atomic long *count)
{
    const struct itimerval often = {{0, 3000}, {0, 3000}};
    uint32_t *scratch = (uint32_t *)map(2, READ_WRITE);
    int pair[2];

    close(0), close(1), close(2);
    open("/tmp/a", O_RDWR | O_CREAT, 0600);
    socket(AF_INET6, SOCK_DGRAM, 0), socket(AF_INET, SOCK_STREAM, 0);
    (void)!pipe(pair), socketpair(AF_UNIX, SOCK_STREAM, 0, pair), open("/dev/ptmx", O_RDWR);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < 200; i++, ++*count) {
        const long number = below(&dice, LINUX_CALLS);
        long a[6];

        for (size_t n = 0; n < COUNT(a); n++) {
            a[n] = choose_argument((char *)scratch);
            scratch[below(&dice, 16)] = ONE_OF(&dice, 0, below(&dice, 12), roll(&dice));
        }
        if (!is_spared(number))
            syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
}

static void call_at_random(void)
{
    _Atomic long *count = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t all, ended;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    while (*count < strtol(getenv("calls"), NULL, 0)) {
        dice = seed = seed * 31 + 1;
        if (fork() == 0) {
            setsid();
            make_random_calls(count);
            _exit(0);
        }
        sigtimedwait(&ended, NULL, &(struct timespec){0, 200000000});
        kill(-1, SIGKILL);
        while (waitpid(-1, NULL, __WALL) > 0)
            continue;
        sigtimedwait(&ended, NULL, &(struct timespec){0});
    }
    puts("all calls are made");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {{"jump", jump},           {"page", page},           {"fork", fork_for_ever},
                {"threads", hog_threads}, {"files", hog_files},     {"tables", hog_page_tables},
                {"spin", spin},           {"calls", call_at_random}};

    if (count != 3 || getpid() != 1 || !getenv("calls"))
        return EXIT_FAILURE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    dice = seed = strtoull(words[2], NULL, 0);
    for (size_t i = 0; i < COUNT(acts); i++) {
        if (strcmp(acts[i].name, words[1]) == 0)
            acts[i].run();
    }
    return EXIT_SUCCESS;
}
