/* The start and the end of a component and of its threads. */
#pragma once

/* adopt.c: tells musl about the program's TLS and makes the running thread its first. */
void janus_adopt_first_thread(void);

/* threads.c: remembers that the running thread is the one that started the component. */
void janus_note_first_thread(void);

/* threads.c: blocks for ever. */
_Noreturn void janus_park(void);

/* console.c: prints what stdout holds, unless another thread is using it. */
void janus_flush_if_safe(void);

/* console.c: flushes as above, prints `reason` unless it is NULL, and aborts. */
_Noreturn void janus_fail(const char *reason);
