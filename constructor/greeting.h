/* The console's first lines: what the machine has, and what the system makes of it. */
#pragma once

void greeting_say(void);
