/* The calls that an instance has besides those of lib/posix/call_list.h. */
#pragma once

/* clang-format off */

#define LINUX_SCHEDULING_CALLS(X)

/* Memory. */
#define LINUX_MEMORY_CALLS(X)

/* Processes. */
#define LINUX_PROCESS_CALLS(X)

/* Signals and time. */
#define LINUX_SIGNAL_CALLS(X)

/* Futexes, and System V's and POSIX's ways between processes. */
#define LINUX_EXCHANGE_CALLS(X)

/* Files. */
#define LINUX_FILE_CALLS(X)

/* Pipes, sockets and terminals. */
#define LINUX_STREAM_CALLS(X)

#define LINUX_CALLS(X) \
    LINUX_SCHEDULING_CALLS(X) LINUX_MEMORY_CALLS(X) LINUX_PROCESS_CALLS(X) LINUX_SIGNAL_CALLS(X) \
    LINUX_EXCHANGE_CALLS(X) LINUX_FILE_CALLS(X) LINUX_STREAM_CALLS(X)

/* clang-format on */
