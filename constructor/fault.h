/* Reports a component's fault, on the thread that caused it. */
#pragma once

/* The status is the kernel's. */
long fault_install_handler(void);
