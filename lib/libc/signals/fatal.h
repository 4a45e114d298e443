#pragma once

/* Names the signal on the console, and stops the component. */
_Noreturn void janus_die_of(int number);
