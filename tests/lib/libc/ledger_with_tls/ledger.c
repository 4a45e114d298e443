#define WITH_THREAD_LOCALS
#include "tests/lib/libc/ledger/ledger.c" // NOLINT(bugprone-suspicious-include)
