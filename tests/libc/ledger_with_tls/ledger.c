#define WITH_THREAD_LOCALS
#include "tests/libc/ledger/ledger.c" // NOLINT(bugprone-suspicious-include)
