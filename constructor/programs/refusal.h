/* Words for why a program was refused. */
#pragma once

#include <janus/description.h>

struct refusal {
    char text[REFUSAL_BYTES];
};

/* Returns the status. The format knows %s, %u and %x. */
__attribute__((format(printf, 3, 4))) long refuse(struct refusal *refusal, long status,
                                                  const char *format, ...);
