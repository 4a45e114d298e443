/* Creates a component, revokes and restores its own calls to it, and has it exit; for ever. */
#include <err.h>
#include <interfaces/control.h>
#include <interfaces/depot.h>
#include <janus.h>
#include <stdlib.h>

enum {
    STATUS = 3,
};

/* A failure here becomes the system's status. */
void janus_init(void)
{
    uint32_t guest = janus_find("guest");
    uint32_t self = janus_find("churn");
    uint8_t status = 0;

    while (control_create(guest) == 0 && control_await_ready(guest, JANUS_FOREVER) == 0 &&
           control_revoke(guest, self) > 0 && control_delegate(guest, self) > 0 &&
           depot_leave(STATUS) == JANUS_SERVER_DIED &&
           control_await_gone(guest, JANUS_FOREVER, &status) == 0 && status == STATUS)
        continue;
    errx(EXIT_FAILURE, "a round failed");
}
