/* The console's copy on the screen, if there is one. Putting and painting need the output's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Clears it. Until then nothing is shown. */
void screen_open(void);
bool screen_is_open(void);

/* Changes what is to be shown. A pass of painting then shows it. */
void screen_put(char character);

/* It starts as zeros. */
struct screen_pass {
    uint32_t row;
    uint32_t steps_in_row;
};

/* Draws one character at most. False once the pass is over, however much is put meanwhile. */
bool screen_paint_step(struct screen_pass *pass);
