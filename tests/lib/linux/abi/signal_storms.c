/* Many signals at once: none is lost or doubled, they keep their order, and no register changes. */
#include <stdatomic.h>

#include "signal_support.h"

enum {
    WORKERS = 4,
    ROUNDS = 300,
    QUEUED = 400,
    NUMBERS = 4,
    FIRST_NUMBER = 40,
};

static atomic_int handled, sum, faults;
static atomic_bool is_over;

static void count(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    __asm__ volatile("pxor %%xmm5, %%xmm5; xor %%r11, %%r11" ::: "xmm5", "r11");
    sum += info->si_int;
    handled++;
}

/* It comes and goes, and blocks the signal at times, so that its choice has to be passed on. */
static void *work(void *argument)
{
    for (int lap = 0; lap < 20; lap++) {
        long kept, rounds = 2000;

        mask(lap % 2 ? SIG_BLOCK : SIG_UNBLOCK, FIRST_NUMBER);
        __asm__ volatile("mov $7, %%r11; movq %%r11, %%xmm5; 1: loop 1b;"
                         "movq %%xmm5, %0; add %%r11, %0"
                         : "=r"(kept), "+c"(rounds)::"xmm5", "r11");
        faults += kept != 14;
        if (lap % 5 == 0)
            usleep(1);
    }
    return argument;
}

static void *keep_hiring(void *argument)
{
    pthread_t worker;

    while (!is_over) {
        faults += pthread_create(&worker, NULL, work, NULL) != 0;
        pthread_join(worker, NULL);
    }
    return argument;
}

static void send_and_stop(void)
{
    for (int round = 1; round <= ROUNDS; round++) {
        while (sigqueue(getppid(), FIRST_NUMBER, (union sigval){.sival_int = round}) < 0)
            sched_yield();
        if (round % 10 == 0)
            kill(getppid(), SIGSTOP);
        usleep(1);
        kill(getppid(), SIGCONT);
    }
}

static void weather_a_storm(void)
{
    pthread_t threads[WORKERS];

    handle(FIRST_NUMBER, count, 0);
    mask(SIG_BLOCK, FIRST_NUMBER);
    const pid_t sender = start_child(send_and_stop);

    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, keep_hiring, NULL);
    status_of(sender, 0);
    while (handled < ROUNDS)
        usleep(1000);
    is_over = true;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    printf("%d handled, sum %d, %d faults, pending %#lx\n", handled, sum, faults, pending_now());
}

/* Seeded, so both systems must give the same digest. */
static void queue_at_random(void)
{
    uint64_t random = 1, digest = 0;

    for (int i = 0; i < NUMBERS; i++)
        mask(SIG_BLOCK, FIRST_NUMBER + i);
    for (int step = 0; step < QUEUED; step++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        const int number = FIRST_NUMBER + (int)(random >> 40) % NUMBERS, what = (int)(random >> 59);
        const sigset_t set = set_of(number);
        siginfo_t info = {0};

        if (what == 0)
            (void)signal(number, SIG_IGN);
        else if (what < 14)
            sigqueue(getpid(), number, (union sigval){.sival_int = step});
        else if (what < 20)
            pthread_sigqueue(pthread_self(), number, (union sigval){.sival_int = step});
        else
            digest += sigtimedwait(&set, &info, &(struct timespec){0});
        digest = digest * 31 + info.si_int + (pending_now() >> (FIRST_NUMBER - 1));
    }
    printf("digest %#lx\n", digest);
}

int main(void)
{
    IN_CHILD(weather_a_storm);
    IN_CHILD(queue_at_random);
    return 0;
}
