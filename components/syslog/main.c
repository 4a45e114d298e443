/* Passes the console's lines on to a syslog server. */
#include <err.h>
#include <errno.h>
#include <interfaces/system_console.h>
#include <inttypes.h>
#include <janus.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lines.h"
#include "outbox.h"
#include "service.h"

static uint64_t lines_lost, losses_said;

/* False if none comes by the deadline. */
static bool take_piece(uint64_t deadline)
{
    struct console_piece piece = {0};
    const long status = system_console_next((uintptr_t)&piece, deadline, outbox_count());

    if (status == -ETIMEDOUT)
        return false;
    if (status < 0)
        errx(1, "cannot read the console: %s", janus_strerror(status));
    lines_lost += piece.lines_lost;
    lines_add(&piece);
    return true;
}

/* With the total, since this line may be lost in its turn. */
static void say_losses(void)
{
    if (lines_lost != losses_said)
        printf("%" PRIu64 " lines have been lost in all, as the server did not take them in time\n",
               lines_lost);
    losses_said = lines_lost;
}

static void *pass_lines_on(void *unused)
{
    for (;;) {
        const uint64_t next_report = janus_now() + SECOND;
        bool has_more;

        while ((has_more = take_piece(0)) && janus_now() < next_report)
            continue;
        say_losses();
        if (has_more)
            continue;
        const uint64_t deadline = lines_expire(janus_now());

        outbox_deliver();
        take_piece(deadline);
    }
    return unused;
}

/* The composer has checked the params. */
void janus_init(void)
{
    const char *protocol = getenv("protocol");
    const char *hostname = getenv("hostname");

    (void)setlocale(LC_CTYPE, "C.UTF-8");
    outbox_open(getenv("server"), protocol && !strcmp(protocol, "tcp"));
    lines_open(hostname ? hostname : "-");
    service_start(pass_lines_on);
}
