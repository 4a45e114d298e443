/* musl's internal headers. Their warnings are not ours to mend. */
#pragma once
#pragma GCC system_header

#include "pthread_impl.h"

#include "ksigaction.h"
#include "stdio_impl.h"
