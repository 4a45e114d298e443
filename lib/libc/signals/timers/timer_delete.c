/* musl's returns a negated errno value. */
#include <time.h>

static int delete_timer(timer_t timer);
#define timer_delete delete_timer
/* Found from musl's src/internal. */
#include <../time/timer_delete.c>
#undef timer_delete

weak int timer_delete(timer_t timer)
{
    return (int)__syscall_ret(delete_timer(timer));
}
