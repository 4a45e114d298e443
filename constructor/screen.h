/* The console's copy on the screen, if there is one. Needs the console's lock. */
#pragma once

#include <stdbool.h>

/* Clears it. Until then nothing is shown. */
void screen_open(void);
bool screen_is_open(void);

void screen_put(char character);
