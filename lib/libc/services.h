/* The runtime and the core interfaces, for files that also see musl's internal headers. */
#pragma once

#include <features.h>

/* musl makes a macro of this word, and the stubs use it as an attribute. */
#pragma push_macro("weak")
#undef weak
#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>
#include <interfaces/system.h>
#pragma pop_macro("weak")

#include <janus.h>
#include <janus/contender.h>
#include <janus/self.h>
#include <janus/waiters.h>
