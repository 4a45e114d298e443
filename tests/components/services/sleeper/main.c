/* Sleeps until 2040 begins, says the date, and stays. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){.tv_sec = 2208988800}, NULL);
    printf("woke at %ld\n", time(NULL));
    pause();
}
