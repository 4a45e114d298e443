#include "state.h"

struct thread *JANUS_BY_THREAD(threads);
struct core cores[MAX_CORES];
struct member *JANUS_BY_COMPONENT(members);
uintptr_t answer_path;
