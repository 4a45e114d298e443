/* The Linux system calls that the port serves. Each returns a result or a negated errno value. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Not root, which many servers refuse to run as. */
    NOBODY = 65534,
};

struct iovec;
struct k_sigaction;
struct stat;
struct timespec;

/* linux.c: what is left once lib/posix has had its turn. */
long janus_linux_other_call(long number, long a, long b, long c, long d, long e, long f);

/* console.c */
long janus_write_console(const struct iovec *parts, int count);
long janus_linux_writev(int descriptor, const struct iovec *parts, int count);
long janus_linux_read(int descriptor);
long janus_linux_close(int descriptor);
long janus_linux_ioctl(int descriptor, unsigned request, void *argument);
long janus_linux_fstat(int descriptor, struct stat *status);
/* For a call that has nothing to do on the console: `result`, or -EBADF for anything else. */
long janus_linux_if_console(int descriptor, long result);

/* clock.c */
long janus_linux_clock_gettime(int clock, struct timespec *time);
long janus_linux_clock_getres(int clock, struct timespec *resolution);
long janus_linux_clock_settime(int clock, const struct timespec *time);
long janus_linux_sleep(int clock, int flags, const struct timespec *time, struct timespec *left);
/* When a span that starts now ends; NULL never does. Returns 0 or -EINVAL. */
long janus_deadline_after(const struct timespec *span, uint64_t *deadline);
/* The same for a time on that clock. */
long janus_deadline_at(int clock, const struct timespec *time, uint64_t *deadline);

/* cpu_time.c: what a CPU clock reads, in nanoseconds. Returns 0 or -EINVAL. */
long janus_cpu_time(int clock, uint64_t *time);

/* futex.c */
long janus_linux_futex(volatile int *word, int operation, int value, long timeout_or_count);

/* memory/calls.c: mmap, munmap, mprotect, mremap, madvise, msync, mlock and munlock. */
long janus_linux_memory_call(long number, long a, long b, long c, long d, long e, long f);

/* memory/calls.c: for a page that the CPU did not find. */
enum absence {
    NOT_MAPPED,
    CLOSED,
    PAST_A_FILES_END,
};
enum absence janus_why_absent(uintptr_t address);

/* memory/mincore.c */
long janus_linux_mincore(uintptr_t address, size_t length, unsigned char *pages);

/* For the port's own tables: the address of a new page, or -ENOMEM. It never calls janus_trim. */
long janus_map_page(void);

/* priorities.c. A struct sched_param starts with its priority. */
long janus_linux_priority_limit(int policy, bool is_highest);
long janus_linux_set_policy(int tid, int policy, const int *priority);
long janus_linux_get_policy(int tid);
long janus_linux_set_priority(int tid, const int *priority);
long janus_linux_get_priority(int tid, int *priority);

/* process.c: the PROCESS_CALLS. */
long janus_linux_process_call(long number, long a, long b, long c, long d);

/* random.c. It never fails. */
long janus_linux_getrandom(void *buffer, size_t length);

/* signals/ */
long janus_linux_sigaction(int signal, const struct k_sigaction *action, struct k_sigaction *old);
long janus_linux_sigprocmask(int how, const uint64_t *set, uint64_t *old);
long janus_linux_sigaltstack(const stack_t *stack, stack_t *old);
long janus_linux_tkill(int tid, int signal);
long janus_linux_sigpending(uint64_t *set);
long janus_linux_sigtimedwait(const uint64_t *set, siginfo_t *information,
                              const struct timespec *timeout);
long janus_linux_sigsuspend(const uint64_t *mask);
/* Around a wait under another mask. A handler that ends the wait still runs under that one. */
uint64_t janus_swap_signal_mask(uint64_t mask);
void janus_restore_signal_mask(uint64_t before);
/* The SIGNAL_CALLS and the TIMER_CALLS. */
long janus_linux_signal_call(long number, long a, long b, long c);
long janus_linux_timer_call(long number, long a, long b, long c, long d);

/* workers.c: as on Linux, the id of the first thread. */
int janus_process_id(void);

/* threads.c */
_Noreturn void janus_linux_exit_thread(void);
