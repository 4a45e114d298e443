"""Estimates CPU time by looking at each core now and then, which costs the system nothing."""

import random
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from composer.debug.kernel import Kernel
from composer.debug.ram import Unmapped

# Irregular, so that a periodic task cannot keep step with the samples.
_GAP_SECONDS = (0.01, 0.03)
_RECENT_SAMPLES = 100
# After a longer gap we were not running, and one look says nothing about it.
_LONGEST_GAP_SECONDS = 0.5

# ("core", number), ("component", id) or ("thread", id, its home's identity)
Account = tuple[str, int] | tuple[str, int, int]


@dataclass(frozen=True)
class Usage:
    seconds: dict[Account, float]
    shares: dict[Account, float]  # of one core, lately

    def of(self, account: Account) -> dict[str, float]:
        return {
            "cpu_seconds": round(self.seconds.get(account, 0.0), 2),
            "cpu_percent": round(100 * self.shares.get(account, 0.0), 1),
        }


class Sampler:
    def __init__(self, kernel: Kernel, paused: threading.Event) -> None:
        """No time passes while `paused` is set."""
        self._kernel = kernel
        self._paused = paused
        self._lock = threading.Lock()
        self._seconds: dict[Account, float] = defaultdict(float)
        self._recent: deque[tuple[float, list[Account]]] = deque(maxlen=_RECENT_SAMPLES)
        self._homes: dict[int, int] = {}
        self._idle_flags: dict[int, int] = {}  # physical addresses, by core

    def run(self, cores: int, stop: threading.Event) -> None:
        last = time.monotonic()
        while not stop.is_set():
            time.sleep(random.uniform(*_GAP_SECONDS))
            now = time.monotonic()
            gap, last = min(now - last, _LONGEST_GAP_SECONDS), now
            if not self._paused.is_set():
                with self._lock, suppress(Unmapped):
                    self._sample(cores, gap)

    def usage(self) -> Usage:
        shares: dict[Account, float] = defaultdict(float)
        with self._lock:
            window = sum(gap for gap, _ in self._recent)
            for gap, accounts in self._recent:
                for account in accounts:
                    shares[account] += gap / window
            return Usage(dict(self._seconds), shares)

    def _sample(self, cores: int, gap: float) -> None:
        kernel = self._kernel
        if len(self._idle_flags) < cores:
            places = (kernel.to_physical(core.place("is_idle")) for core in kernel.cores())
            self._idle_flags = dict(enumerate(places))
        busy = [core for core, flag in self._idle_flags.items() if not kernel.ram.number(flag, 1)]
        all_cores = kernel.cores() if busy else []
        accounts: list[Account] = []
        for number in (each for each in busy if each < len(all_cores)):
            accounts.append(("core", number))
            with suppress(Unmapped):
                accounts += self._at_work(kernel.active_thread(all_cores[number]))
        self._recent.append((gap, accounts))
        for account in accounts:
            self._seconds[account] += gap

    def _at_work(self, thread: int) -> list[Account]:
        frames = self._kernel.frames(self._kernel.thread(thread))
        home = self._kernel.thread(thread)["home"]
        if (before := self._homes.get(thread, home)) != home:
            self._seconds.pop(("thread", thread, before), None)
        self._homes[thread] = home
        return [
            ("thread", thread, home),
            ("component", self._kernel.id_of(frames[-1]["component"])),
        ]
