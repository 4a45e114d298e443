#include "constructor/screen.h"

#include <string.h>

#include "constructor/firmware.h"
#include "constructor/image.h"
#include "kernel/abi/syscall.h"

enum {
    MAX_COLUMNS = 256,
    MAX_ROWS = 96,
    TAB_COLUMNS = 8,
};

static volatile uint8_t *memory;
static uint32_t columns, rows;
static uint32_t column, row;

/* What is shown, so that scrolling reads no video memory and draws only what changes. */
static char cells[MAX_ROWS][MAX_COLUMNS];

static void set(uint32_t y, uint32_t x, char character)
{
    if (cells[y][x] != character)
        screen_draw(&boot->found.screen, memory, y, x, character, false);
    cells[y][x] = character;
}

void screen_open(void)
{
    const struct screen *screen = &boot->found.screen;

    if (screen->bytes)
        memory = firmware_map(screen->address, screen->bytes, MAP_WRITABLE | MAP_COMBINING);
    if (!memory)
        return;
    columns = screen->columns < MAX_COLUMNS ? screen->columns : MAX_COLUMNS;
    rows = screen->rows < MAX_ROWS ? screen->rows : MAX_ROWS;
    for (uint32_t y = 0; y < screen->rows; y++) {
        for (uint32_t x = 0; x < screen->columns; x++)
            screen_draw(screen, memory, y, x, ' ', false);
    }
    memset(cells, ' ', sizeof cells);
}

bool screen_is_open(void)
{
    return memory;
}

static void start_row(void)
{
    column = 0;
    if (++row < rows)
        return;
    row = rows - 1;
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t x = 0; x < columns; x++)
            set(y, x, (char)(y < row ? cells[y + 1][x] : ' '));
    }
}

void screen_put(char character)
{
    /* A character beyond ASCII shows as one question mark, by its first byte. */
    if (!memory || character == '\r' || (character & 0xc0) == 0x80)
        return;
    if (character == '\n' || column >= columns)
        start_row();
    if (character == '\t')
        column += TAB_COLUMNS - column % TAB_COLUMNS;
    else if (character != '\n')
        set(row, column++, character);
    /* Combined writes could otherwise linger in the CPU. */
    __asm__ volatile("sfence");
}
