/* The layouts that crossing.asm needs, and its entry points. */
#pragma once

#include <janus/call.h>
#include <janus/self.h>

#include "kernel/abi/syscall.h"

/* Loads the FS base. Keeps every register but rax, rcx and r11. */
void janus_set_fs_base(uintptr_t base);
