/* The protocol and the ceiling among a mutex's attributes. */

/* musl reads all attributes in one file, which is found from its src/internal. */
#define pthread_mutexattr_getprotocol __pthread_mutexattr_inherits
#include <../thread/pthread_attr_get.c>
#undef pthread_mutexattr_getprotocol

#include "mutex_type.h"

_Static_assert(PTHREAD_PRIO_PROTECT == IS_PROTECTED / ASKS_TO_INHERIT, "the bits hold the number");

int pthread_mutexattr_getprotocol(const pthread_mutexattr_t *restrict attributes,
                                  int *restrict protocol)
{
    *protocol = (int)(attributes->__attr & (ASKS_TO_INHERIT | IS_PROTECTED)) / ASKS_TO_INHERIT;
    return 0;
}

int pthread_mutexattr_setprotocol(pthread_mutexattr_t *attributes, int protocol)
{
    if (protocol < PTHREAD_PRIO_NONE || protocol > PTHREAD_PRIO_PROTECT)
        return EINVAL;
    attributes->__attr &= ~(ASKS_TO_INHERIT | IS_PROTECTED);
    attributes->__attr |= protocol * ASKS_TO_INHERIT;
    return 0;
}

int pthread_mutexattr_setprioceiling(pthread_mutexattr_t *attributes, int ceiling)
{
    int error = check_ceiling(ceiling);

    if (!error)
        attributes->__attr = with_ceiling(attributes->__attr, ceiling);
    return error;
}

int pthread_mutexattr_getprioceiling(const pthread_mutexattr_t *restrict attributes,
                                     int *restrict ceiling)
{
    *ceiling = ceiling_in(attributes->__attr);
    return 0;
}
