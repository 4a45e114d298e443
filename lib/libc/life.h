/* The start and the end of a component and of its threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* adopt.c: tells musl about the program's TLS and makes the running thread its first. */
void janus_adopt_first_thread(void);

/* adopt.c: puts a caller's thread on musl's list of threads. False for any other thread. */
bool janus_join_thread_list(void);
void janus_leave_thread_list(void);

/* departures.c: starts the thread for janus_client_gone. False if the program needs none. */
bool janus_watch_clients(void);

/* priorities.c: on the first thread, before it can have changed its priority. */
void janus_note_priority(void);

/* priorities.c: gives a worker the running thread's policy and priority, up to the spec's. */
void janus_pass_on_priority(uint32_t worker);

/* priorities.c: puts the running thread under a mutex's ceiling; 0, or an errno value. */
int janus_enter_ceiling(int priority);

/* priorities.c: takes a bit for each priority. */
void janus_leave_ceilings(uint64_t priorities);

/* threads.c: one of the pthreads never ends, and is not to keep main from having ended. */
void janus_discount_thread(void);

/* threads.c: remembers that the running thread is the one that started the component. */
void janus_note_first_thread(void);

/* workers.c: the start of the list of the component's own threads. */
struct thread_state *janus_first_thread(void);

/* workers.c: NULL unless that thread runs the component's main or one of its pthreads. The state
 * lasts while the signals are locked. */
struct thread_state *janus_own_thread(int tid);

/* What the calling thread, or one that janus_own_thread would find, used before its pthread. */
bool janus_earlier_cpu_time(int tid, uint64_t *time);

/* threads.c: runs `function` for ever, at the spec's priority and ahead of its equals, on a thread
 * that is no pthread and takes no signals. Returns its id, or 0. */
uint32_t janus_start_service_thread(int (*function)(void *));

/* cpu_time.c: the running worker's next pthread starts with no CPU time. */
void janus_restart_cpu_clock(void);

/* console.c: prints what stdout holds, unless another thread is using it. */
void janus_flush_if_safe(void);

/* console.c: flushes as above, prints `reason` unless it is NULL, and aborts. */
_Noreturn void janus_fail(const char *reason);
