"""`janus run --trace`: from a stopped machine's buffers to a file, and a summary for people."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from composer.build.traced import Legend
from composer.files import replacing
from composer.trace.buffers import Buffers
from composer.trace.events import JsonTrace
from composer.trace.replay import IDLE, Replay

_NANOSECONDS = 10**9
_MOST_ROWS = 20
_POLL_SECONDS = 0.001


class Stopwatch:
    """How long a system had run when it was stopped from outside, which leaves no record."""

    def __init__(self, buffers: Buffers) -> None:
        self.seconds = 0.0
        self._buffers = buffers
        self._booted_at: float | None = None
        self._is_over = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        watcher = threading.Thread(target=self._await_boot, daemon=True)
        watcher.start()
        try:
            yield
        except BaseException:
            if self._booted_at is not None:
                self.seconds = time.monotonic() - self._booted_at
            raise
        finally:
            self._is_over.set()
            watcher.join()

    def _await_boot(self) -> None:
        while not all(self._buffers.clock()):
            if self._is_over.wait(_POLL_SECONDS):
                return
        self._booted_at = time.monotonic()


@dataclass(frozen=True)
class Summary:
    """The file's metadata. Components go by name."""

    duration_ns: int
    idle_ns: int
    cpu_time_ns: dict[str, int]
    is_cut_short: bool
    lost_records: dict[str, int]
    left_out_records: dict[str, int]

    def remarks(self) -> Iterator[str]:
        rows = sorted(self.cpu_time_ns.items(), key=lambda row: -row[1])
        if rest := rows[_MOST_ROWS:]:
            rows[_MOST_ROWS:] = [(f"({len(rest)} others)", sum(spent for _, spent in rest))]
        rows.append(("(idle)", self.idle_ns))
        width = max(len(name) for name, _ in rows)
        total = sum(spent for _, spent in rows) or 1
        yield f"CPU time in the trace's {self.duration_ns / 1e6:.3f} ms:"
        for name, spent in rows:
            yield f"  {name:{width}} {spent / 1e6:12.3f} ms {spent / total:6.1%}"
        for name, count in self.lost_records.items():
            yield f"the trace lacks the last {count:,} records of {name}, whose buffer was full"
        if self.is_cut_short:
            yield "so the trace ends before the run did"
        elif self.lost_records:
            yield "so later calls are missing, and their time counts for their callers"
        for name, count in self.left_out_records.items():
            yield f"left out {count:,} records of {name} that no other record bears out"


def write_trace(
    path: Path, legend: Legend, buffers: Buffers, cores: int, stopped_after: float = 0
) -> Summary:
    """`stopped_after` is the seconds that the system had run, unless it ended by itself."""
    boot, rate = buffers.clock()

    def nanoseconds(ticks: int) -> int:
        return max(ticks - boot, 0) * _NANOSECONDS // rate if rate else 0

    # Nothing can be placed without the trusted records, and only they may say when it ended.
    lasts = {id: nanoseconds(buffers.last_ticks(id)) for id in legend.trusted}
    cuts = [lasts[id] for id in legend.trusted if buffers.lost(id)]
    end = min(cuts) if cuts else max(*lasts.values(), int(stopped_after * _NANOSECONDS))

    with replacing(path) as temporary, temporary.open("w", encoding="ascii") as file:
        output = JsonTrace(file, legend)
        replay = Replay(legend, cores, output)
        for writer, ticks, value, thread, core, kind in buffers.records():
            if (when := nanoseconds(ticks)) > end:
                break
            replay.take(writer, when, value, thread, core, kind)
        replay.finish(end)
        names = legend.names
        summary = Summary(
            duration_ns=end,
            idle_ns=replay.cpu_time[IDLE],
            cpu_time_ns={name: replay.cpu_time[id] for id, name in names.items()},
            is_cut_short=bool(cuts),
            lost_records={name: lost for id, name in names.items() if (lost := buffers.lost(id))},
            left_out_records={names[id]: count for id, count in replay.left_out.items()},
        )
        output.finish(vars(summary))
    return summary
