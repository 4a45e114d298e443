/* musl's internal headers. */
#pragma once

#include "pthread_impl.h"

#include "ksigaction.h"
#include "stdio_impl.h"
