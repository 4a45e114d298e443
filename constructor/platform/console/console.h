/*
 * The console, on the serial port and the screen. Every line says whose it is, so no component can
 * speak as another. Threads that have one supervisor take turns by lines. None waits for any other,
 * which may be less urgent or out of budget: its text is queued behind that one's line instead.
 */
#pragma once

#include "constructor/state/component.h"

struct output_showing;

/* At boot: the number and the thread of those threads' supervisor, which calls console_catch_up. */
void console_assign(uint32_t first_thread, uint32_t count, uint32_t number, uint32_t supervisor);

/* Prints "janus: " and a line, in a pause of the lock. The format is that of text_add. */
__attribute__((format(printf, 1, 2))) void console_say(const char *format, ...);

/* For a thread without the constructor's lock. Nothing comes between the lines of one report. */
void console_begin_report(void);
__attribute__((format(printf, 1, 2))) void console_report(const char *format, ...);
void console_end_report(void);

/*
 * For a supervisor, without the constructor's lock. Text can be left queued when its writer goes
 * on, for the preempted writer before it to send. In case that one never runs, this takes one short
 * step.
 */
bool console_is_behind(void);
void console_catch_up(struct output_showing *showing);

/* At the system's end. Only the calling thread prints from now on, by console_report alone. */
void console_close(void);

/* The same when no other thread will ever run again, so that nothing can be waited for. */
void console_seize(void);
