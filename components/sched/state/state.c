#include "state.h"

struct thread threads[MAX_THREADS];
struct core cores[MAX_CORES];
struct member members[MAX_COMPONENTS];
uintptr_t answer_path;
