/* Signals that strike a thread in its own code, or anywhere in the C library. */
#include "shared.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>

enum {
    STORM = 2000,
    UNTOUCHED = 0x5a,
};

static atomic_int handled;
static atomic_bool has_started;
static sigjmp_buf escape;

static void count(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information, (void)context;
    handled++;
}

static void leave(int number, siginfo_t *information, void *context)
{
    (void)information, (void)context;
    siglongjmp(escape, number);
}

static void set_alarm(long first, long interval)
{
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, NULL) == 0);
}

static void *sleep_for_ever(void *unused)
{
    has_started = true;
    pause();
    printf("the sleeper was woken\n");
    return unused;
}

static pthread_t start_and_await(void *(*function)(void *))
{
    has_started = false;
    pthread_t thread = start(function);

    while (!has_started)
        usleep(100);
    return thread;
}

static void an_alarm_goes_to_main_though_that_spins_and_another_sleeps(void)
{
    pthread_t sleeper = start_and_await(sleep_for_ever);

    catch_signal(SIGALRM, leave, 0);
    for (volatile int round = 0; round < 3; round++) {
        if (sigsetjmp(escape, 1) == 0) {
            set_alarm(1000, 0);
            for (;;)
                continue;
        }
    }
    CHECK(pthread_cancel(sleeper) == 0 && join(sleeper) == PTHREAD_CANCELED);
}

static void say(void *text)
{
    printf("%s\n", (char *)text);
}

static void *spin_until_cancelled(void *unused)
{
    pthread_cleanup_push(say, "cleaned up");
    CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0); /* NOLINT(cert-pos47-c) */
    for (;;)
        has_started = true;
    pthread_cleanup_pop(0);
    return unused;
}

static void a_spinning_thread_can_be_cancelled(void)
{
    for (int round = 0; round < 2; round++) {
        pthread_t thread = start_and_await(spin_until_cancelled);

        CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
    }
}

static char other_stack[OTHER_STACK_BYTES];

static void say_where(int number, siginfo_t *information, void *context)
{
    const ucontext_t *interrupted = context;
    sigset_t blocked;

    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
    printf("signal %d, code %d, on the other stack %d; blocked now %d%d, and afterwards %d%d\n",
           number, information->si_code,
           (uintptr_t)&blocked - (uintptr_t)other_stack < sizeof other_stack,
           sigismember(&blocked, SIGUSR1), sigismember(&blocked, SIGUSR2),
           sigismember(&interrupted->uc_sigmask, SIGUSR1),
           sigismember(&interrupted->uc_sigmask, SIGUSR2));
}

static void signals_that_come_together_nest(void)
{
    sigset_t none;

    sigemptyset(&none);
    use_other_stack(other_stack);
    for (int flags = 0; flags < 4; flags++) {
        catch_signal(SIGUSR1, say_where, flags & 1 ? SA_ONSTACK : 0);
        catch_signal(SIGUSR2, say_where, flags & 2 ? SA_ONSTACK | SA_NODEFER : 0);
        mask(SIG_BLOCK, SIGUSR1);
        mask(SIG_BLOCK, SIGUSR2);
        CHECK(kill(getpid(), SIGUSR2) == 0 && kill(getpid(), SIGUSR1) == 0);
        CHECK_FAILS(sigsuspend(&none), EINTR);
        CHECK(pthread_sigmask(SIG_SETMASK, &none, NULL) == 0);
    }
}

/* As a runtime with small stacks of its own needs. */
static void a_handler_on_the_other_stack_leaves_the_first_alone(void)
{
    static char small_stack[4096];
    size_t touched = 0;

    memset(small_stack, UNTOUCHED, sizeof small_stack);
    handled = 0;
    catch_signal(SIGALRM, count, SA_ONSTACK);
    set_alarm(1000, 1000);
    __asm__ volatile("xchg %0, %%rsp; 1: cmpl $3, %1; jb 1b; xchg %0, %%rsp"
                     :
                     : "r"(small_stack + sizeof small_stack), "m"(handled)
                     : "memory");
    set_alarm(0, 0);
    for (size_t i = 0; i < sizeof small_stack; i++)
        touched += small_stack[i] != UNTOUCHED;
    printf("%zu bytes touched\n", touched);
    use_other_stack(NULL);
}

static sem_t posts;
static atomic_long post_count, take_count;

/* Each of these takes one of the library's locks on Janus. */
static void use_the_library(void)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct itimerval timer;
    struct sigaction action;

    CHECK(page != MAP_FAILED && munmap(page, 1) == 0);
    CHECK(sigaction(SIGALRM, NULL, &action) == 0 && getitimer(ITIMER_REAL, &timer) == 0);
    CHECK(kill(getpid(), SIGURG) == 0);
    post_count++;
    CHECK(sem_post(&posts) == 0);
}

static void use_the_library_too(int number, siginfo_t *information, void *context)
{
    int error = errno;

    use_the_library();
    count(number, information, context);
    errno = error;
}

static void *take_posts(void *unused)
{
    for (;;)
        take_count += sem_wait(&posts) == 0;
    return unused;
}

static void handlers_never_meet_a_lock_that_their_thread_holds(void)
{
    CHECK(sem_init(&posts, 0, 0) == 0);
    handled = 0;
    catch_signal(SIGALRM, use_the_library_too, 0);
    pthread_t taker = start(take_posts);

    /* One at a time, so that handlers cannot take all of a slow machine's time. */
    for (int round = 0; round < STORM; round++) {
        set_alarm(1 + round % 97, 0);
        while (handled == round)
            use_the_library();
    }
    while (take_count != post_count)
        usleep(100);
    CHECK(pthread_cancel(taker) == 0 && join(taker) == PTHREAD_CANCELED);
}

void run_interruptions(void)
{
    RUN(an_alarm_goes_to_main_though_that_spins_and_another_sleeps);
    RUN(a_spinning_thread_can_be_cancelled);
    RUN(signals_that_come_together_nest);
    RUN(a_handler_on_the_other_stack_leaves_the_first_alone);
    RUN(handlers_never_meet_a_lock_that_their_thread_holds);
}
