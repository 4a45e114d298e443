/* Under `janus exec`, the instance is linked with lib/relay. Otherwise these are NULL.
 */
#pragma once

/* Before anything else, and without the lock: waits for the host, and takes its params. */
__attribute__((weak)) void relay_prepare(void);
/* Makes descriptors 0 to 2. */
__attribute__((weak)) void relay_begin(void);
/* Passes on what can be, without waiting. */
__attribute__((weak)) void relay_attend(void);
__attribute__((weak)) _Noreturn void relay_end(int status);
