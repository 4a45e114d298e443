#include "constructor/platform/console/screen.h"

#include <string.h>

#include "constructor/platform/firmware.h"
#include "constructor/state/image.h"
#include "kernel/abi/syscall.h"

enum {
    MAX_COLUMNS = 256,
    MAX_ROWS = 96,
    TAB_COLUMNS = 8,
};

static volatile uint8_t *memory;
static uint32_t columns, rows;
static uint32_t column, row;

/* What is to be shown: a ring of rows, so that scrolling moves nothing. */
static char wanted[MAX_ROWS][MAX_COLUMNS];
static uint32_t top;

/* What is shown, so that painting reads no video memory and draws only what has changed. */
static char shown[MAX_ROWS][MAX_COLUMNS];
static uint16_t right_until[MAX_ROWS]; /* the column up to which a row is as it is wanted */

static char *wanted_row(uint32_t y)
{
    return wanted[(top + y) % rows];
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
    memset(wanted, ' ', sizeof wanted);
    memset(shown, ' ', sizeof shown);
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
    top = (top + 1) % rows;
    memset(wanted_row(row), ' ', columns);
    memset(right_until, 0, sizeof right_until);
}

void screen_put(char character)
{
    /* A character beyond ASCII shows as one question mark, by its first byte. */
    if (!memory || character == '\r' || (character & 0xc0) == 0x80)
        return;
    if (character == '\n' || column >= columns)
        start_row();
    if (character == '\t') {
        column += TAB_COLUMNS - column % TAB_COLUMNS;
    } else if (character != '\n') {
        if (column < right_until[row])
            right_until[row] = column;
        wanted_row(row)[column++] = character;
    }
}

bool screen_paint_step(struct screen_pass *pass)
{
    const uint32_t y = pass->row;
    const char *text = wanted_row(y);
    uint32_t x = right_until[y];

    while (x < columns && shown[y][x] == text[x])
        x++;
    if (x < columns) {
        screen_draw(&boot->found.screen, memory, y, x, text[x], false);
        shown[y][x] = text[x];
        /* Combined writes could otherwise linger in the CPU. */
        __asm__ volatile("sfence");
    }
    right_until[y] = x;
    /* If a row needs more steps than that, it was changed by one whose own pass is to come. */
    if (x == columns || ++pass->steps_in_row == columns)
        *pass = (struct screen_pass){.row = y + 1};
    return pass->row < rows;
}
