#include "constructor/console.h"

#include <errno.h>
#include <interfaces/system.h>
#include <stdarg.h>

#include "constructor/image.h"
#include "constructor/screen.h"
#include "kernel/abi/serial.h"
#include "kernel/abi/syscall.h"

enum {
    /* A line up to this long is never split by another component's. */
    LINE_BYTES = 252,
};

struct line {
    uint32_t length;
    char bytes[LINE_BYTES];
};

static struct janus_lock lock;
static bool is_seized;
static struct line lines[MAX_COMPONENTS];

/* Whose line the cursor stands in, if it is not at the start of one. */
static const struct component *writer;

static void put(char character)
{
    static unsigned room;

    screen_put(character);
    if (boot->machine & MACHINE_LACKS_SERIAL)
        return;
    while (!room) {
        if (kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, SERIAL_LINE_STATUS, 1) &
            SERIAL_STATUS_FIFO_EMPTY)
            room = SERIAL_FIFO_BYTES;
    }
    room--;
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, SERIAL_DATA, 1, (uint8_t)character);
}

static void put_text(const char *text)
{
    while (*text)
        put(*text++);
}

static void put_number(uint64_t value, unsigned base)
{
    uint64_t unit = 1;

    while (value / unit >= base)
        unit *= base;
    for (; unit; unit /= base)
        put("0123456789abcdef"[value / unit % base]);
}

static void end_line(void)
{
    if (writer)
        put_text("\r\n");
    writer = NULL;
}

static void say(const char *format, va_list arguments)
{
    end_line();
    put_text("janus: ");
    for (; *format; format++) {
        if (*format != '%')
            put(*format);
        else if (*++format == 's')
            put_text(va_arg(arguments, const char *));
        else if (*format == 'u')
            put_number(va_arg(arguments, unsigned), 10);
        else
            put_number(va_arg(arguments, unsigned long), *++format == 'x' ? 16 : 10);
    }
    put_text("\r\n");
}

void console_seize(void)
{
    is_seized = true;
}

void console_hold(void)
{
    if (is_seized)
        return;
    guard_enter();
    janus_lock(&lock);
}

void console_release(void)
{
    if (is_seized)
        return;
    janus_unlock(&lock);
    guard_leave();
}

void console_say_held(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void console_report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    console_hold();
    say(format, arguments);
    console_release();
    va_end(arguments);
}

void console_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    janus_unlock(&constructor_lock);
    console_hold();
    say(format, arguments);
    console_release();
    janus_lock(&constructor_lock);
    va_end(arguments);
}

static void flush(const struct component *component, struct line *line)
{
    if (writer != component) {
        end_line();
        put('[');
        put_text(component->name);
        put_text("] ");
        writer = component;
    }
    for (uint32_t i = 0; i < line->length; i++)
        put(line->bytes[i]);
    line->length = 0;
}

static void write_byte(const struct component *component, struct line *line, unsigned char byte)
{
    if (byte == '\n') {
        flush(component, line);
        end_line();
        /* So that nobody waits for more than one line. */
        console_release();
        console_hold();
    } else if (byte != '\r') {
        /* Control characters could move the cursor over the name, or command the terminal. */
        bool is_control = (byte < ' ' && byte != '\t') || byte == 0x7f;

        line->bytes[line->length++] = (char)(is_control ? '?' : byte);
        if (line->length == LINE_BYTES)
            flush(component, line);
    }
}

long serve_system_write(uint32_t count, uint64_t first, uint64_t second, uint64_t third)
{
    const struct component *caller = calling_component();
    struct line *line = &lines[component_id(caller)];
    const uint64_t words[] = {first, second, third};
    uint32_t length = count & ~SYSTEM_WRITE_LAST;

    if (length > SYSTEM_WRITE_BYTES)
        return -EINVAL;
    console_hold();
    for (uint32_t i = 0; i < length; i++)
        write_byte(caller, line, words[i / sizeof *words] >> 8 * (i % sizeof *words));
    if (count & SYSTEM_WRITE_LAST && line->length)
        flush(caller, line);
    console_release();
    return 0;
}
