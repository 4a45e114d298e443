/* Lends the stage a thread for each letter of the param `parts`. */
#include <interfaces/stage.h>
#include <pthread.h>
#include <stdlib.h>

static void *join(void *letter)
{
    exit((int)stage_join(*(const char *)letter));
}

void janus_init(void)
{
    pthread_t thread;

    for (char *letter = getenv("parts"); *letter; letter++) {
        if (pthread_create(&thread, NULL, join, letter) != 0)
            exit(EXIT_FAILURE);
    }
}
