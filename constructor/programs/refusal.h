/* Words for why a program was refused. */
#pragma once

#include <janus/description.h>

struct refusal {
    char text[REFUSAL_BYTES];
};

/* Returns the status. The format is that of text_add. */
__attribute__((format(printf, 3, 4))) long refuse(struct refusal *refusal, long status,
                                                  const char *format, ...);
