"""Boots traced systems, and reads their traces as a viewer would."""

import json
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from composer.image.assemble import build_image
from composer.run import qemu
from composer.trace.buffers import Buffers
from composer.trace.output import write_trace
from tests.support import ROOT, run_system

HERE = ROOT / "tests/composer/trace"
MILLISECOND = 10**6


@dataclass(frozen=True)
class Slice:
    name: str
    start: int
    end: int
    is_finished: bool
    parents: tuple[str, ...]


class Trace:
    """Checks the format's rules as it reads. Tracks go by "core 0" or "driver 35"."""

    def __init__(self, path):
        document = json.loads(path.read_text(), parse_float=Decimal)
        self.metadata = document["metadata"]
        self.cpu_time = self.metadata["cpu_time_ns"]
        self.slices = defaultdict(list)
        self.instants = defaultdict(list)
        self.counters = {}
        phases = defaultdict(list)
        for event in document["traceEvents"]:
            phases[event["ph"]].append(event)
            assert isinstance(event["name"], str)
            if event["ph"] != "M":
                event["ts"] = int(event["ts"] * 1000)
                assert 0 <= event["ts"] <= self.metadata["duration_ns"]
        assert phases.keys() <= set("MXiCsf")
        self._names = {(each["pid"], each["tid"]): each["args"]["name"] for each in phases["M"]}
        assert len(self._names) == len(phases["M"])
        self._nest(phases["X"])
        for event in phases["i"]:
            self.instants[self._track(event)].append(event["name"])
        for event in phases["C"]:
            self.counters[self._names[event["pid"], 0]] = event["args"]["ms"] * MILLISECOND
        assert self.counters == self.cpu_time
        self.arrows = []
        for start, finish in zip(phases["s"], phases["f"], strict=True):
            assert start["id"] == finish["id"] == len(self.arrows) + 1
            assert start["ts"] <= finish["ts"]
            self.arrows.append((start, finish))

    def count(self, track=None):
        tracks = [track] if track else self.slices
        return Counter(each.name for track in tracks for each in self.slices[track])

    def arrow_ends(self):
        """Counts arrows by the track and the slice at their start, and those at their end."""
        return Counter((*self._at(start), *self._at(finish)) for start, finish in self.arrows)

    def _at(self, event):
        track = self._track(event)
        (name,) = (each.name for each in self.slices[track] if each.start <= event["ts"] < each.end)
        return track, name

    def _track(self, event):
        name = self._names[event["pid"], event["tid"]]
        return name if self._names[event["pid"], 0] == "cores" else f"{name} {event['tid']}"

    def _nest(self, events):
        stacks = defaultdict(list)
        for event in sorted(events, key=lambda each: (each["ts"], -each["dur"])):
            track, start = self._track(event), event["ts"]
            end, stack = start + int(event["dur"] * 1000), stacks[track]
            while stack and stack[-1].end <= start:
                stack.pop()
            assert start <= end <= (stack[-1].end if stack else self.metadata["duration_ns"])
            parents = tuple(each.name for each in stack)
            stack.append(
                Slice(event["name"], start, end, "unfinished" not in event["cat"], parents)
            )
            self.slices[track].append(stack[-1])


@cache
def build_traced(spec):
    return build_image(ROOT / spec, traced=True)


@dataclass(frozen=True)
class Recording:
    status: int
    console: str
    legend: object
    buffers: Buffers
    cores: int

    def convert(self, folder):
        summary = write_trace(folder / "trace.json", self.legend, self.buffers, self.cores)
        trace = Trace(folder / "trace.json")
        trace.remarks = list(summary.remarks())
        spent = sum(trace.cpu_time.values()) + summary.idle_ns
        assert spent == self.cores * summary.duration_ns
        return trace


@contextmanager
def recorded(spec, cores=1, **options):
    built = build_traced(spec)
    with closing(Buffers(built.legend)) as buffers:
        machine = buffers.attached_to(qemu.Machine(built.image, built.memory_mib, None))
        result = run_system(
            spec,
            built=built,
            cores=cores,
            extra_arguments=machine.extra_arguments,
            extra_descriptors=machine.extra_descriptors,
            **options,
        )
        yield Recording(result.status, result.console, built.legend, buffers, cores)


def traced(folder, spec, **options):
    """The console and the trace of a system that ends well."""
    with recorded(spec, **options) as recording:
        assert recording.status == 0
        return recording.console, recording.convert(folder)
