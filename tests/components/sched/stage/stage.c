#include "stage.h"

#include <interfaces/stage.h>
#include <stdatomic.h>
#include <string.h>

static const char all_parts[] = "HABCL";

static struct {
    _Atomic uint32_t thread;
    void (*_Atomic job)(char part);
} actors[128];

static char marks_left[64];
static atomic_uint mark_count;

long serve_stage_join(uint32_t part)
{
    actors[part].thread = janus_thread();
    for (;;) {
        while (!actors[part].job)
            sched_block(JANUS_FOREVER);
        actors[part].job((char)part);
        actors[part].job = NULL;
    }
}

uint32_t thread_of(char part)
{
    return actors[(int)part].thread;
}

void cast(const char *parts, void (*job)(char part))
{
    for (; *parts; parts++) {
        actors[(int)*parts].job = job;
        CHECK(sched_wake(thread_of(*parts)) == 0);
    }
}

void mark(char letter)
{
    unsigned place = mark_count++;

    CHECK(place < sizeof marks_left - 1);
    marks_left[place] = letter;
}

void sleep_until(uint64_t deadline)
{
    CHECK(sched_block(deadline) == -ETIMEDOUT && janus_now() >= deadline);
}

bool played(const char *marks)
{
    for (const char *part = all_parts; *part; part++) {
        while (!thread_of(*part) || actors[(int)*part].job)
            sleep_until(janus_now() + 50 * QUANTUM);
    }
    /* The last one has yet to block. */
    sleep_until(janus_now() + QUANTUM);
    marks_left[mark_count] = 0;
    mark_count = 0;
    if (strcmp(marks, marks_left) != 0) {
        printf("expected %s, and got %s\n", marks, marks_left);
        return false;
    }
    return true;
}

int main(void)
{
    CHECK(played(""));
    test_order();
    test_waits();
    return 0;
}
