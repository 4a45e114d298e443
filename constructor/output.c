#include "constructor/output.h"

#include <janus/lock.h>
#include <string.h>

#include "constructor/image.h"
#include "constructor/screen.h"
#include "kernel/abi/serial.h"
#include "kernel/abi/syscall.h"

enum {
    QUEUE_BYTES = OUTPUT_WRITERS * OUTPUT_TEXT_BYTES,
};

static struct janus_lock lock;
static _Atomic uint32_t closer; /* thread */

/* A ring. The counts only grow. */
static char queue[QUEUE_BYTES];
static _Atomic uint64_t added, sent;

bool output_is_closed_by_caller(void)
{
    return closer && closer == janus_active_thread();
}

void output_lock(void)
{
    if (!output_is_closed_by_caller())
        janus_lock(&lock);
}

void output_unlock(void)
{
    if (!output_is_closed_by_caller())
        janus_unlock(&lock);
}

uint64_t output_add(const char *text, uint32_t bytes)
{
    const uint32_t place = added % QUEUE_BYTES;
    const uint32_t first = bytes < QUEUE_BYTES - place ? bytes : QUEUE_BYTES - place;

    memcpy(queue + place, text, first);
    memcpy(queue, text + first, bytes - first);
    added += bytes;
    return added;
}

bool output_has_sent(uint64_t count)
{
    return sent >= count;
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
        if (!put_on_port(queue[sent % QUEUE_BYTES]))
            break;
        screen_put(queue[sent++ % QUEUE_BYTES]);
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

void output_show(void)
{
    struct screen_pass pass = {0};

    for (bool goes_on = screen_is_open(); goes_on;) {
        output_lock();
        goes_on = screen_paint_step(&pass);
        output_unlock();
    }
}

void output_close(bool waits_for_lock)
{
    if (waits_for_lock)
        output_lock();
    closer = janus_active_thread();
    output_send(QUEUE_BYTES);
}
