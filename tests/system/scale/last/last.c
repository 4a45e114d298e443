/* Least urgent: it says what the whole run has taken, once every other component is gone. */
#include <interfaces/control.h>
#include <stdio.h>

int main(void)
{
    const uint32_t own = janus_find("last");
    uint8_t status = 0;

    for (uint32_t id = janus_find("printer-0"); id < own; id++) {
        if (control_await_gone(id, JANUS_FOREVER, &status) < 0 || status)
            return 1;
    }
    printf("took %lu\n", janus_now());
    return 0;
}
