#include <interfaces/back.h>
#include <interfaces/front.h>

long serve_front_ask(uint64_t question, uint64_t *answer)
{
    volatile uint64_t on_fronts_stack = 100 * question;
    long status = back_double(question, answer); /* the front's call */

    *answer += on_fronts_stack;
    return status;
}
