/* The hook for `janus run --trace`. In any other build it leaves no code. */
#pragma once

#ifdef JANUS_TRACE
/* Gives each component its buffer for good. No call can be made before this. */
long trace_map_buffers(void);
#else
#define trace_map_buffers() 0
#endif
