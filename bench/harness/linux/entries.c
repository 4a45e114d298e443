#include "bench/harness/linux/entries.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/harness/linux/linux.h"
#include "bench/meter.h"

#define TRACEPOINT "/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"

static int counter = -1;

void start_counting_entries(void)
{
    char id[24] = "";
    int file = must(open(TRACEPOINT, O_RDONLY), TRACEPOINT);

    must(read(file, id, sizeof(id) - 1), TRACEPOINT);
    close(file);
    struct perf_event_attr event = {
        .type = PERF_TYPE_TRACEPOINT,
        .size = sizeof(event),
        .config = strtoul(id, NULL, 10),
    };
    counter =
        must(syscall(SYS_perf_event_open, &event, -1, sched_getcpu(), -1, 0), "perf_event_open");
}

long meter_kernel_entries(void)
{
    long entries = -1;

    if (counter >= 0)
        must(read(counter, &entries, sizeof(entries)), "counting system calls");
    return entries;
}
