/* One of two clients, each of which calls the ledger from several threads. */
#include <interfaces/ledger.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    CUSTOMERS = 2,
    THREADS = 3,
    VISITS = 20,
};

static _Thread_local uint64_t expected;

static void *visit(void *unused)
{
    while (++expected <= VISITS) {
        uint64_t visits = 0;

        errno = EDOM;
        CHECK(ledger_work(janus_thread(), &visits) == 0 && visits == expected && errno == EDOM);
    }
    CHECK(ledger_meet(CUSTOMERS * THREADS) == 0);
    return unused;
}

static void *doze(void *unused)
{
    ledger_doze();
    return unused;
}

static void leave_a_thread_in_the_server(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, doze, NULL) == 0);
    while (!ledger_is_dozing())
        usleep(1000);
}

int main(void)
{
    pthread_t threads[THREADS];
    uint64_t total = 0;

    if (getenv("quit")) {
        leave_a_thread_in_the_server();
        return 0;
    }
    if (getenv("end_thread")) {
        printf("%s\n", ledger_end_thread() == JANUS_SERVER_DIED ? "the server died" : "it did not");
        return 0;
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, visit, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(ledger_total(&total) == 0);
    printf("the total is %lu\n", total);
    return 0;
}
