/*
 * The console, on the serial port and the screen. Every line says whose it is, so no component can
 * speak as another.
 */
#pragma once

#include "constructor/component.h"

/* Prints "janus: " and a line. The format knows %s, %u, %lu and %lx. */
__attribute__((format(printf, 1, 2))) void console_say(const char *format, ...);

/* Keeps the lines that console_say_held prints together. */
void console_hold(void);
void console_release(void);
__attribute__((format(printf, 1, 2))) void console_say_held(const char *format, ...);
