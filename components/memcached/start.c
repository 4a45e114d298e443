/* Turns the params into a command line, and runs memcached's own main on a thread. */
#include "start.h"

#include <err.h>
#include <janus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "connections/budget.h"
#include "connections/connections.h"
#include "state/params.h"
#include "store/shares.h"

enum {
    DEFAULT_CONNECTIONS = 1024,
    LEAST_DEFAULT_SLOTS = 8192,
    MAX_CONNECTIONS = 1 << 20,
    MAX_WORDS = 256,
};

int upstream_main(int count, char **words);

struct params params = {.connections = DEFAULT_CONNECTIONS};

static char *words[MAX_WORDS + 1];
static int word_count;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t start_changed = PTHREAD_COND_INITIALIZER;
static bool started;

static void add_words(const char *text)
{
    static const char blanks[] = " \t\r\n";

    while (*(text += strspn(text, blanks))) {
        size_t length = strcspn(text, blanks);

        if (word_count == MAX_WORDS)
            errx(EXIT_FAILURE, "options: the command line has more than %d words", MAX_WORDS);
        words[word_count] = strndup(text, length);
        if (!words[word_count++])
            err(EXIT_FAILURE, "options");
        text += length;
    }
}

static void read_params(void)
{
    const char *options = getenv("options");
    const char *connections = getenv("connections");
    const char *admin = getenv("admin");
    unsigned slots = FIRST_DESCRIPTOR + CONNECTIONS_PER_CLIENT * keyspaces_count_clients();
    char slots_text[sizeof "4294967295"];

    /* A get hashes its key twice, and xxh3 takes a third of the default hash's instructions. */
    add_words("memcached -p 0 -U 0 -o hash_algorithm=xxh3 -c");
    itoa_u32(MAX(slots, (unsigned)LEAST_DEFAULT_SLOTS), slots_text);
    add_words(slots_text);
    add_words(options ? options : "");

    if (connections && (!safe_strtoul(connections, &params.connections) ||
                        params.connections == 0 || params.connections > MAX_CONNECTIONS))
        errx(EXIT_FAILURE, "connections must be a number from 1 to %d, not \"%s\"", MAX_CONNECTIONS,
             connections);

    params.admin = admin && strcmp(admin, "true") == 0;
    if (admin && !params.admin && strcmp(admin, "false") != 0)
        errx(EXIT_FAILURE, "admin must be true or false, not \"%s\"", admin);
}

static void *run_main(void *unused)
{
    (void)unused;
    exit(upstream_main(word_count, words));
}

void start_complete(void)
{
    pthread_mutex_lock(&start_lock);
    started = true;
    pthread_cond_signal(&start_changed);
    pthread_mutex_unlock(&start_lock);
}

void janus_init(void)
{
    pthread_t thread;

    read_params();
    int error = pthread_create(&thread, NULL, run_main, NULL);
    if (error)
        errx(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));

    pthread_mutex_lock(&start_lock);
    while (!started)
        pthread_cond_wait(&start_changed, &start_lock);
    pthread_mutex_unlock(&start_lock);

    if (optind < word_count)
        errx(EXIT_FAILURE, "options: \"%s\" is not an option", words[optind]);
    keyspaces_start();
    clients_start();
    connections_start();
    shares_start(budget_reserved_bytes());
}
