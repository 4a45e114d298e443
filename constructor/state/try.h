#pragma once

/* Returns the operation's status from the calling function if it is an error. */
#define TRY(operation)                                                                             \
    do {                                                                                           \
        long tried = (operation);                                                                  \
        if (tried < 0)                                                                             \
            return tried;                                                                          \
    } while (0)
