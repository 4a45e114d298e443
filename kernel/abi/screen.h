/* The screen that the boot loader set up. The constructor writes to it, and so does a panic. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The font holds printable ASCII. A glyph has a byte for each row, with its left in the top bit. */
enum {
    GLYPH_WIDTH = 8,
    GLYPH_HEIGHT = 16,
    FIRST_GLYPH = ' ',
    GLYPH_COUNT = '~' + 1 - FIRST_GLYPH,
};

struct screen {
    uint64_t address; /* physical */
    uint64_t bytes;   /* 0 if there is no screen */
    uint32_t pitch;   /* bytes from one line to the next */
    uint32_t columns; /* of characters */
    uint32_t rows;
    uint16_t pixel_bytes; /* 0 in VGA's text mode */
    uint16_t scale;       /* pixels for each dot of a glyph, both ways */
    uint8_t font[GLYPH_COUNT][GLYPH_HEIGHT];
};

enum {
    SCREEN_TEXT_PLAIN = 0x0700,
    SCREEN_TEXT_INVERSE = 0x7000,
};

/* White is all ones and black all zeros, whatever the order of a pixel's colours. */
static inline void screen_draw_dots(const struct screen *screen, volatile uint8_t *to,
                                    unsigned dots)
{
    const unsigned dot_bytes = screen->pixel_bytes * screen->scale;

    for (unsigned x = 0; x < GLYPH_WIDTH; x++, to += dot_bytes) {
        uint32_t colour = dots << x & 0x80 ? UINT32_MAX : 0;

        for (unsigned at = 0; screen->pixel_bytes == sizeof colour && at < dot_bytes; at += 4)
            *(volatile uint32_t *)(to + at) = colour;
        for (unsigned at = 0; screen->pixel_bytes != sizeof colour && at < dot_bytes; at++)
            to[at] = colour;
    }
}

/* `memory` is the screen's, mapped. It is only written: reading it is very slow. */
static inline void screen_draw(const struct screen *screen, volatile uint8_t *memory, uint64_t row,
                               uint64_t column, uint8_t character, bool is_inverse)
{
    const uint64_t lines = (uint64_t)GLYPH_HEIGHT * screen->scale;
    const uint8_t shown = character >= FIRST_GLYPH && character <= '~' ? character : '?';

    if (!screen->pixel_bytes) {
        ((volatile uint16_t *)(memory + row * screen->pitch))[column] =
            shown | (is_inverse ? SCREEN_TEXT_INVERSE : SCREEN_TEXT_PLAIN);
        return;
    }
    memory += column * GLYPH_WIDTH * screen->scale * screen->pixel_bytes;
    for (uint64_t line = 0; line < lines; line++) {
        unsigned dots = screen->font[shown - FIRST_GLYPH][line / screen->scale];

        screen_draw_dots(screen, memory + (row * lines + line) * screen->pitch,
                         is_inverse ? ~dots : dots);
    }
}
