/* Comes before every file, and leads the constructor's system calls to the model. */
#pragma once

#include "kernel/abi/syscall.h"

#define kernel_call6 model_kernel_call

long kernel_call6(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                  uint64_t f);
