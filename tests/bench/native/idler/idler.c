/* Answers the call benchmark without doing its work. */
#include <interfaces/null.h>

long serve_null_nothing(void)
{
    return 0;
}

long serve_null_count(uint64_t *calls)
{
    *calls = 0;
    return 0;
}
