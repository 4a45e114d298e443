/* How a Linux process reaches the referee of its turns: by the socket that REFEREE names. */
#pragma once

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/turns.h"

#define REFEREE "JANUS_REFEREE"

/* All threads stop until the answer has come: one that yields in a loop would keep the CPU. */
static inline enum turn_answer referee_pass_turn(struct turn turn)
{
    const char *descriptor = getenv(REFEREE);
    char answer = TURN_ENOUGH;

    if (!descriptor)
        return TURN_NO_REFEREE;
    int referee = (int)strtol(descriptor, NULL, 10);
    if (write(referee, &turn, sizeof(turn)) != sizeof(turn) || raise(SIGSTOP) ||
        read(referee, &answer, 1) != 1)
        errx(EXIT_FAILURE, "the referee has gone");
    return (enum turn_answer)answer;
}
