/* Every 2 ms, steers a simulated motor towards a speed, with a proportional-integral law. */
#include <patina.h>
#include <stdio.h>

#include "../report.h"

enum {
    PERIOD = 2 * PATINA_MILLISECOND,
    STEPS = 200,
    STEPS_PER_REPORT = 25,
};

static const double target = 100;
static const double proportional_gain = 0.8;
static const double integral_gain = 0.1;

/* Stands in for a sensor and an actuator: the speed lags behind the drive. */
static double drive_motor(double drive)
{
    static double speed;

    speed += (drive - speed) / 10;
    return speed;
}

int main(void)
{
    patina_handle monitor = patina_channel_to("monitor", REPORT_PORT, JANUS_FOREVER);
    patina_handle timer = patina_timer_create();
    struct report report = {0};
    double integral = 0;

    if (monitor < 0) {
        fprintf(stderr, "no monitor: %s\n", janus_strerror(monitor));
        return 1;
    }
    patina_timer_set(timer, janus_now() + PERIOD, PERIOD);
    for (report.step = 1; report.step <= STEPS; report.step++) {
        /* It counts the expiries since the last wait, and lateness never moves the next one. */
        report.missed_periods += patina_timer_wait(timer, JANUS_FOREVER) - 1;

        double error = target - report.speed;
        integral += error;
        report.speed = drive_motor(proportional_gain * error + integral_gain * integral);

        /* A full queue costs a report, never a period. */
        if (report.step % STEPS_PER_REPORT == 0)
            patina_channel_send(monitor, &report, sizeof report, PATINA_NO_WAIT);
    }
    return 0;
}
