/*
 * The console, on the serial port and the screen. Every line says whose it is, so no component can
 * speak as another.
 */
#pragma once

#include "constructor/component.h"

/* Prints "janus: " and a line, in a pause of the lock. The format knows %s, %u, %lu and %lx. */
__attribute__((format(printf, 1, 2))) void console_say(const char *format, ...);

/* The same for a thread without the constructor's lock. */
__attribute__((format(printf, 1, 2))) void console_report(const char *format, ...);

/* When no other thread will ever run again: from now on, nothing waits for the console. */
void console_seize(void);

/* Only at the system's end may a thread hold it for more than a line, or with the other lock. */
void console_hold(void);
void console_release(void);
__attribute__((format(printf, 1, 2))) void console_say_held(const char *format, ...);
