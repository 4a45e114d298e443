#include "constructor/platform/console/output.h"

#include <janus/lock.h>
#include <string.h>

#include "constructor/state/image.h"
#include "kernel/abi/syscall.h"
#include "lib/firmware/serial.h"

static struct janus_lock lock;
static _Atomic uint32_t closer; /* thread */

/* A ring. The counts only grow. */
static __typeof__(char[OUTPUT_TEXT_BYTES]) *JANUS_TABLE(parts, ID_OF_SUPERVISOR);
static _Atomic uint64_t added, sent, shown;

static uint32_t queue_bytes(void)
{
    return janus_self.ids.supervisors * OUTPUT_TEXT_BYTES;
}

bool output_is_closed_by_caller(void)
{
    return closer && closer == janus_active_thread();
}

uint64_t output_lock_address(void)
{
    return (uintptr_t)&lock;
}

void output_lock(void)
{
    if (output_is_closed_by_caller())
        return;
    janus_lock(&lock);
    /* It was closed without the lock, on another core. */
    while (closer)
        __builtin_ia32_pause();
}

void output_unlock(void)
{
    if (!output_is_closed_by_caller())
        janus_unlock(&lock);
}

uint64_t output_add(const char *text, uint32_t bytes)
{
    char *queue = (char *)parts;
    const uint32_t place = added % queue_bytes();
    const uint32_t first = bytes < queue_bytes() - place ? bytes : queue_bytes() - place;

    memcpy(queue + place, text, first);
    memcpy(queue, text + first, bytes - first);
    added += bytes;
    return added;
}

bool output_has_sent(uint64_t count)
{
    return sent >= count;
}

bool output_has_shown(uint64_t count)
{
    return (screen_is_open() ? shown : sent) >= count;
}

/* False if the port has no room yet. */
static bool put_on_port(char character)
{
    static unsigned room;

    if (boot->machine & MACHINE_LACKS_SERIAL)
        return true;
    if (!room) {
        if (!(kernel_call(SYS_PORT_READ, BOOT_SLOT_PORTS, SERIAL_LINE_STATUS, 1) &
              SERIAL_STATUS_FIFO_EMPTY))
            return false;
        room = SERIAL_FIFO_BYTES;
    }
    room--;
    kernel_call(SYS_PORT_WRITE, BOOT_SLOT_PORTS, SERIAL_DATA, 1, (uint8_t)character);
    return true;
}

/* Returns how many of the bytes are still to be sent. */
static uint32_t send_step(uint32_t bytes)
{
    output_lock();
    for (unsigned i = 0; i < OUTPUT_STEP_BYTES && bytes && sent < added; i++) {
        const char character = ((const char *)parts)[sent % queue_bytes()];

        if (!put_on_port(character))
            break;
        screen_put(character);
        sent++;
        bytes--;
    }
    if (sent >= added)
        bytes = 0;
    output_unlock();
    return bytes;
}

void output_send(uint32_t bytes)
{
    while (bytes)
        bytes = send_step(bytes);
}

void output_send_what_fits(void)
{
    send_step(OUTPUT_STEP_BYTES);
}

bool output_show_step(struct output_showing *showing)
{
    if (!screen_is_open())
        return false;
    output_lock();
    if (!showing->sent)
        showing->sent = sent;
    const bool goes_on = screen_paint_step(&showing->pass);
    if (!goes_on) {
        if (shown < showing->sent)
            shown = showing->sent;
        *showing = (struct output_showing){0};
    }
    output_unlock();
    return goes_on;
}

void output_show(void)
{
    struct output_showing showing = {0};

    while (output_show_step(&showing))
        continue;
}

void output_close(bool waits_for_lock)
{
    if (waits_for_lock)
        output_lock();
    closer = janus_active_thread();
    output_send(queue_bytes());
}
