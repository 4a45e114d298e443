"""Threads that work beside `janus run`'s console."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def start_beside(work: Callable[[], None]) -> threading.Thread:
    # Python handles signals only in the main thread, which would sleep on if another took one.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return thread


@contextmanager
def beside(work: Callable[[], None], stop: Callable[[], None]) -> Iterator[None]:
    """Runs `work` during the block. `stop` must make it return."""
    thread = start_beside(work)
    try:
        yield
    finally:
        stop()
        thread.join()


def callers(listener: socket.socket) -> Iterator[socket.socket]:
    """One connection at a time, until the listener is shut down."""
    while True:
        try:
            connection, _ = listener.accept()
        except OSError:
            return
        with connection:
            yield connection
