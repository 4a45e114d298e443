"""Reads a guest's console in the background, so that benchmarks and tests can wait for it."""

import threading
import time
from collections.abc import Callable

from composer.run.qemu import Guest

_REST_PER_LOOK = 20  # so that looking through a long console takes little of the CPU


class ConsoleReader:
    def __init__(self, guest: Guest, clean: Callable[[bytes], bytes]) -> None:
        """Each piece of output goes through `clean`."""
        self.has_ended = False
        self._guest = guest
        self._output = bytearray()
        # Taken directly: a signal's exception can leave a Condition's own `with` holding it.
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._thread = threading.Thread(target=self._read, args=[clean], daemon=True)
        self._thread.start()

    @property
    def text(self) -> str:
        with self._lock:
            return self._output.decode(errors="replace")

    def wait_until(self, condition: Callable[[], object], seconds: float) -> None:
        """Also returns when the console ends, or the time is up."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with self._lock:
                start = time.thread_time()
                if self.has_ended or condition():
                    return
                took = time.thread_time() - start
                self._changed.wait(deadline - time.monotonic())
            time.sleep(min(_REST_PER_LOOK * took, 1))

    def ends_within(self, seconds: float) -> bool:
        # After an interrupted join, Python takes the thread for ended, and `close` would not wait.
        self.wait_until(lambda: False, seconds)
        return self.has_ended

    def close(self) -> None:
        """Stops the guest."""
        self._guest.stop()
        self._thread.join()

    def _read(self, clean: Callable[[bytes], bytes]) -> None:
        while not self.has_ended:
            data = self._guest.console.read(1 << 16)
            text = clean(data)
            with self._lock:
                self._output += text
                self.has_ended = not data
                self._changed.notify_all()
