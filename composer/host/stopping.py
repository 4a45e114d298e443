"""Ends a command at SIGHUP, Ctrl-C or SIGTERM, quietly and with the status that shells use.

The signal becomes an exception, which unwinds through the `with` blocks that stop our children and
remove partial files. But it can strike anywhere: Python drops an exception in a finaliser, and a
library may wrap it, swallow it or fail on it. So it is raised again until the command has ended.
"""

import _thread
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from functools import cache

_REMINDER = signal.SIGURG  # nothing else here uses it, and by default it does nothing
_REMINDER_SECONDS = 0.05
# `timeout` and `make` repeat a signal at once. One that comes later abandons the cleaning up.
ECHO_SECONDS = 0.25


class _Stop(SystemExit):
    """A SystemExit, because asyncio lets those through."""


def run_stoppably(command: Callable[[], int]) -> int:
    """For the main thread, once. It does not return if a signal has come."""
    signals = _Signals()
    try:
        try:
            signals.listen()
            return command()
        finally:
            signals.is_too_late = True
    finally:
        if signals.status:
            os._exit(signals.status)


@cache
def alarm_pipe() -> tuple[int, int]:
    """For the main thread to poll: a signal that comes just before a wait does not interrupt it."""
    ends = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(ends[1], warn_on_full_buffer=False)
    return ends


class _Signals:
    def __init__(self) -> None:
        self.status = 0
        self.is_too_late = False  # to unwind anything
        self._first_at = 0.0

    def listen(self) -> None:
        signal.signal(_REMINDER, self._insist)
        signal.signal(signal.SIGINT, self._take)
        signal.signal(signal.SIGTERM, self._take)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, self._take)

    def _take(self, number: int, _frame: object) -> None:
        if self.is_too_late:
            os._exit(self.status or 128 + number)
        if not self.status:
            self._first_at, self.status = time.monotonic(), 128 + number
            _hush()
            # Unlike threading's, this takes no lock that the interrupted code may hold.
            _thread.start_new_thread(_remind, (_thread.get_ident(),))
        elif time.monotonic() - self._first_at < ECHO_SECONDS:
            return
        raise _Stop(self.status)

    def _insist(self, _number: int, _frame: object) -> None:
        error = sys.exception()
        while error and not isinstance(error, _Stop):
            error = error.__context__
        if self.status and not error and not self.is_too_late:
            raise _Stop(self.status)


def _remind(main_thread: int) -> None:
    while True:
        time.sleep(_REMINDER_SECONDS)
        signal.pthread_kill(main_thread, _REMINDER)


def _hush() -> None:
    """What fails from now on fails because it was interrupted."""
    sys.unraisablehook = lambda _: None
    threading.excepthook = lambda _: None
    logging.disable()
    warnings.simplefilter("ignore")
