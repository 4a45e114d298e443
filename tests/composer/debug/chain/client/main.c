#include <interfaces/front.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int *volatile nowhere;
const char *volatile client_name = "the client";

__attribute__((noinline)) static uint64_t consult(uint64_t question)
{
    volatile uint64_t on_clients_stack = 1000 + question;
    uint64_t answer = 0;

    front_ask(question, &answer); /* the client's call */
    return answer + on_clients_stack;
}

int main(void)
{
    for (uint64_t question = 1; question <= 3; question++)
        printf("%s got %lu\n", client_name, consult(question));
    if (getenv("faults")) {
        volatile int before_the_fault = 77;

        printf("%d\n", before_the_fault + *nowhere); /* the faulting line */
    }
    while (getenv("sleeps"))
        sleep(1000);
    return 7;
}
