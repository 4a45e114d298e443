/* A component's generator. Each request replaces its key, so the key tells nothing of the past. */
#define _GNU_SOURCE
#include <string.h>

#include "lib/random/chacha.h"
#include "linux.h"
#include "services.h"

_Static_assert(sizeof janus_self.random_key == sizeof(struct chacha_key), "it is the key");

long janus_linux_getrandom(void *buffer, size_t length)
{
    static struct janus_lock lock;
    struct chacha_key *key = (struct chacha_key *)janus_self.random_key;
    struct {
        struct chacha_block keys; /* the next one, and this request's */
        struct chacha_block bytes;
    } own;

    janus_lock(&lock);
    own.keys = chacha_block(key, 0);
    *key = own.keys.first;
    janus_unlock(&lock);
    if (length <= sizeof own.keys.second) {
        memcpy(buffer, &own.keys.second, length);
    } else {
        for (size_t done = 0; done < length; done += sizeof own.bytes) {
            const size_t left = length - done;

            own.bytes = chacha_block(&own.keys.second, done / sizeof own.bytes);
            memcpy((char *)buffer + done, &own.bytes,
                   left < sizeof own.bytes ? left : sizeof own.bytes);
        }
    }
    explicit_bzero(&own, sizeof own);
    return (long)length;
}
