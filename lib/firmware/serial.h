/* The console's 16550 UART, which the kernel sets up and the constructor writes to. */
#pragma once

enum {
    SERIAL_DATA = 0x3f8,
    SERIAL_INTERRUPT_ENABLE,
    SERIAL_FIFO_CONTROL,
    SERIAL_LINE_CONTROL,
    SERIAL_MODEM_CONTROL,
    SERIAL_LINE_STATUS,
};

enum {
    SERIAL_STATUS_FIFO_EMPTY = 1 << 5,
    SERIAL_STATUS_ALL_SENT = 1 << 6,
    SERIAL_FIFO_BYTES = 16,
};
