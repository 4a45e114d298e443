"""Writes events in Chrome's "Trace Event Format", which Perfetto opens. Times are nanoseconds."""

import json
from collections.abc import Mapping
from functools import cache
from typing import TextIO

from composer.build.traced import Legend

# Viewers take a thread whose id is a process's for its main thread, so the ranges lie apart.
_CORES_PID = 10_000
_FIRST_CORE_TID = 20_000

_text = cache(json.dumps)


class JsonTrace:
    """A process with a track for each core, and one for each component with its own threads."""

    def __init__(self, file: TextIO, legend: Legend) -> None:
        self._write = file.write
        self._names = legend.names
        self._flows = 0
        self._write('{"displayTimeUnit":"ns","traceEvents":[\n')
        self._write(_naming("process", _CORES_PID, 0, "cores"))
        for id, name in legend.names.items():
            self._write(",\n" + _naming("process", _CORES_PID + id, 0, name))

    def core_track(self, core: int) -> str:
        return self._track(_CORES_PID, _FIRST_CORE_TID + core, f"core {core}")

    def thread_track(self, home: int, thread: int) -> str:
        return self._track(_CORES_PID + home, thread, self._names[home])

    def slice(self, track: str, category: str, name: str, start: int, end: int) -> None:
        self._event("X", track, category, name, start, f',"dur":{(end - start) / 1000:.3f}')

    def instant(self, track: str, category: str, name: str, time: int) -> None:
        self._event("i", track, category, name, time, ',"s":"t"')

    def arrow(self, source: str, start: int, target: str, end: int) -> None:
        """Joins the slices that the two tracks have at those times."""
        self._flows += 1
        self._event("s", source, "wake", "wake", start, f',"id":{self._flows}')
        self._event("f", target, "wake", "wake", end, f',"id":{self._flows},"bp":"e"')

    def cpu_time(self, component: int, time: int, total: int) -> None:
        track = f'"pid":{_CORES_PID + component}'
        self._event("C", track, "cpu", "CPU time", time, f',"args":{{"ms":{total / 1e6:.6f}}}')

    def finish(self, metadata: Mapping[str, object]) -> None:
        self._write(f'\n],"metadata":{json.dumps(metadata)}}}\n')

    def _track(self, pid: int, tid: int, name: str) -> str:
        self._write(",\n" + _naming("thread", pid, tid, name))
        return f'"pid":{pid},"tid":{tid}'

    def _event(
        self, phase: str, track: str, category: str, name: str, time: int, rest: str
    ) -> None:
        self._write(
            f',\n{{"ph":"{phase}",{track},"cat":"{category}","name":{_text(name)},'
            f'"ts":{time / 1000:.3f}{rest}}}'
        )


def _naming(what: str, pid: int, tid: int, name: str) -> str:
    event = {"ph": "M", "pid": pid, "tid": tid, "name": f"{what}_name", "args": {"name": name}}
    return json.dumps(event, separators=(",", ":"))
