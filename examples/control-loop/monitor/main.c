/* Prints the controller's reports, at a priority below the controller's, until it has gone. */
#include <errno.h>
#include <patina.h>
#include <stdio.h>

#include "../report.h"

int main(void)
{
    struct report report;
    patina_handle reports = patina_channel_from("controller", REPORT_PORT, sizeof report, 16);
    long status;

    while ((status = patina_channel_receive(reports, &report, sizeof report, JANUS_FOREVER)) >= 0)
        printf("step %3u: speed %5.1f, %u periods missed\n", report.step, report.speed,
               report.missed_periods);
    return status != -EPIPE;
}
