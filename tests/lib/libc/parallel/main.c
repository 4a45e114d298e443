/* Each check has two threads on each core. */
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/patina/tasks.h"

enum {
    CORES = 4,
    THREADS = 2 * CORES,
};

static long rounds;
static volatile long total;

static void run_everywhere(void *(*function)(void *))
{
    pthread_t threads[THREADS];

    total = 0;
    for (long i = 0; i < THREADS; i++) {
        must(janus_create_threads_on(i % CORES));
        threads[i] = start(function, (void *)i);
    }
    for (long i = 0; i < THREADS; i++)
        finish(threads[i]);
}

static void add_slowly(void)
{
    long before = total;

    sched_yield();
    total = before + 1;
}

/* Blocks pass between threads, filled with their own size. */
static void *trade_blocks(void *seat)
{
    static _Atomic(size_t *) shelf[16];
    unsigned seed = (long)seat;

    for (long round = 0; round < 4 * rounds; round++) {
        size_t words = 1 + rand_r(&seed) % (round % 64 ? 100 : 20000);
        size_t *block = malloc(words * sizeof(size_t));

        for (size_t i = 0; i < words; i++)
            block[i] = words;
        block = atomic_exchange(&shelf[rand_r(&seed) % 16], block);
        for (size_t i = 0; block && i < block[0]; i++)
            CHECK(block[i] == block[0]);
        free(block);
    }
    return NULL;
}

static FILE *stream;

static void *write_letters(void *seat)
{
    for (long round = 0; round < rounds; round++) {
        CHECK(putc('a' + (int)(long)seat, stream) != EOF && fputs("xy", stream) >= 0);
        flockfile(stream);
        add_slowly();
        funlockfile(stream);
    }
    return NULL;
}

static void streams(void)
{
    long counts[128] = {0};
    char *text = NULL;
    size_t length = 0;

    stream = open_memstream(&text, &length);
    run_everywhere(write_letters);
    CHECK(fclose(stream) == 0 && total == THREADS * rounds);
    for (size_t i = 0; i < length; i++)
        counts[(int)text[i]] += text[i] != 'x' || text[i + 1] == 'y';
    for (int i = 0; i < THREADS; i++)
        CHECK(counts['a' + i] == rounds && counts['x'] == THREADS * rounds);
    free(text);
}

static void *take_turns(void *seat)
{
    static pthread_mutex_t mutex;
    static pthread_cond_t changed;

    for (long round = 0; round < rounds / 4; round++) {
        pthread_mutex_lock(&mutex);
        while (total % THREADS != (long)seat)
            CHECK(pthread_cond_wait(&changed, &mutex) == 0);
        total++;
        pthread_mutex_unlock(&mutex);
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

static sem_t items, room;

/* Half give and half take; some of those with deadlines that race with the posts. */
static void *pass_tokens(void *seat)
{
    bool gives = (long)seat % 2;

    for (long round = 0; round < rounds; round++) {
        struct timespec end;

        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_nsec |= 0x7fff;
        if (round % 2 || sem_timedwait(gives ? &room : &items, &end) != 0)
            CHECK(sem_wait(gives ? &room : &items) == 0);
        CHECK(sem_post(gives ? &items : &room) == 0);
    }
    return NULL;
}

static void semaphores(void)
{
    int left = 0;

    sem_init(&room, 0, 3);
    run_everywhere(pass_tokens);
    CHECK(sem_getvalue(&room, &left) == 0 && left == 3 && sem_trywait(&items) == -1);
}

static pthread_barrier_t barrier;

static void *read_write_and_meet(void *unused)
{
    static pthread_rwlock_t lock;

    for (long round = 1; round <= rounds / 4; round++) {
        CHECK(pthread_rwlock_wrlock(&lock) == 0);
        add_slowly();
        CHECK(pthread_rwlock_unlock(&lock) == 0);
        pthread_barrier_wait(&barrier);
        CHECK(pthread_rwlock_rdlock(&lock) == 0 && total >= round * THREADS);
        CHECK(pthread_rwlock_unlock(&lock) == 0);
    }
    return unused;
}

static void *set_value(void *key)
{
    CHECK(!pthread_getspecific((long)key) && pthread_setspecific((long)key, &key) == 0);
    return (void *)(long)janus_core();
}

static atomic_long destroyed;

static void count_value(void *value)
{
    destroyed += value != NULL;
}

static void *make_threads(void *seat)
{
    for (long round = 0; round < rounds / 10; round++) {
        long core = ((long)seat + round) % CORES;
        pthread_key_t key;

        CHECK(pthread_key_create(&key, count_value) == 0 && janus_create_threads_on(core) == 0);
        CHECK(result_of(start(set_value, (void *)(long)key)) == core);
        CHECK(pthread_key_delete(key) == 0);
    }
    return NULL;
}

static void *await_token(void *tokens)
{
    CHECK(sem_wait(tokens) == 0);
    return NULL;
}

/* The first alarm needs a thread on this core, while idle workers of another fill the limit. */
static void alarm_after_a_crowd(void)
{
    pthread_t threads[64];
    sem_t tokens;
    int count = 0;

    CHECK(sem_init(&tokens, 0, 0) == 0 && janus_create_threads_on(1) == 0);
    while (pthread_create(&threads[count], NULL, await_token, &tokens) == 0)
        CHECK(++count < 64);
    for (int i = 0; i < count; i++)
        CHECK(sem_post(&tokens) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(janus_create_threads_on(0) == 0 && alarm(3600) == 0 && alarm(0) > 0);
}

int main(void)
{
    rounds = parameter("rounds");
    run_everywhere(trade_blocks);
    streams();
    run_everywhere(take_turns);
    CHECK(total == rounds / 4 * THREADS);
    semaphores();
    pthread_barrier_init(&barrier, NULL, THREADS);
    run_everywhere(read_write_and_meet);
    run_everywhere(make_threads);
    CHECK(destroyed == rounds / 10 * THREADS);
    alarm_after_a_crowd();
    printf("passed %ld rounds\n", rounds);
    return 0;
}
