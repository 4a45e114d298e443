#include <interfaces/calculator.h>
#include <stdio.h>

int main(void)
{
    int64_t sum = 0;
    long status = calculator_add(2, 3, &sum);

    if (status < 0) {
        fprintf(stderr, "the call failed: %s\n", janus_strerror(status));
        return 1;
    }
    printf("2 + 3 = %ld\n", sum);
    return 0;
}
