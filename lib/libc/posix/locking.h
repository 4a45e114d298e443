/* The one lock of lib/posix. Its holder must hold signals, and may take libc's other locks. */
#pragma once

void janus_lock_posix(void);
void janus_unlock_posix(void);

/* For a library OS, which keeps the pool's free pages for itself. */
void janus_make_room_for_region(void);
