"""What a spec says about cores and CPU time, and the scheduler's program that follows from it."""

import os
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table
from composer.spec.problems import near_miss, near_path, quoted
from composer.spec.recipe import Recipe
from composer.spec.source_files import find_sources

SCHEDULING_KEYS = ("cores", "budget", "period", "ipc")
SHIPPED_SCHEDULER = SOURCE_ROOT / "components/sched"
EXTENSION = SOURCE_ROOT / "components/l4ipc"

_POLICIES = SHIPPED_SCHEDULER / "policies"
_DEFAULT_POLICY = "fixed_priority"
_DURATION = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,9})?) ?(us|[µμ]s|ms|s)")
_NANOSECONDS = {"ms": 10**6, "s": 10**9}
_SHORTEST, _LONGEST = 10**4, 60 * 10**9


@dataclass(frozen=True)
class Scheduling:
    cores: tuple[int, ...] = (0,)
    main_core: int = 0
    budget: int = 0  # nanoseconds of each period; 0 for no limit
    period: int = 0
    ipc: tuple[str, ...] = ()

    def for_replica(self, number: int) -> "Scheduling":
        return replace(self, main_core=self.cores[number % len(self.cores)])


def read_scheduling(table: Table, most_cores: int, most_replicas: int) -> Scheduling:
    cores = table.list_of("cores", int)
    if table.values.get("cores") == []:
        table.complain("cores", '"cores" must name at least one core')
    if absurd := [core for core in cores if not 0 <= core < most_cores]:
        shown = f", not {absurd[0]}" if absurd[0].bit_length() <= 64 else ""
        table.complain("cores", f'each of "cores" must be from 0 to {most_cores - 1}{shown}')
        cores = []
    budget, period = _duration(table, "budget"), _duration(table, "period")
    for given, other in (("budget", "period"), ("period", "budget")):
        if given in table.values and other not in table.values:
            table.complain(given, f'"{given}" needs a "{other}" too')
    if 0 < period < budget:
        table.complain("budget", '"budget" cannot be longer than "period"')
    # Replicas are dealt out along the list, which may repeat a core; there are never more of them.
    cores = cores[:most_replicas] + sorted(set(cores[most_replicas:])) or [0]
    return Scheduling(tuple(cores), cores[0], budget, period, tuple(table.set_of("ipc", str)))


def _duration(table: Table, key: str) -> int:
    value = table.values.get(key)
    match = _DURATION.fullmatch(value) if isinstance(value, str) else None
    nanoseconds = int(Decimal(match[1]) * _NANOSECONDS.get(match[2], 1000)) if match else 0
    if value is not None and not match:
        table.complain(key, f'"{key}" must be a time such as "500us", "2.5ms" or "1s"')
    elif match and not _SHORTEST <= nanoseconds <= _LONGEST:
        table.complain(key, f'"{key}" must be from 10us to 60s')
        return 0
    return nanoseconds


def with_policy(scheduler: Recipe, system: Table) -> Recipe:
    """The shipped scheduler gets the spec's policy and the extension; another is left as it is."""
    if scheduler.folder != SHIPPED_SCHEDULER:
        if "policy" in system.values:
            system.complain("policy", '"policy" is for the scheduler that Janus ships')
        return scheduler
    core = [source for source in scheduler.sources if source.parent != _POLICIES]
    return replace(scheduler, sources=(*core, *find_sources(EXTENSION), _policy(system)))


def _policy(system: Table) -> Path:
    shipped = {path.stem: path for path in sorted(_POLICIES.glob("*.c"))}
    name = system.get("policy", str)
    if name is None or name in shipped:
        return shipped[name or _DEFAULT_POLICY]
    file = system.path.parent / name
    if not name.endswith(".c"):
        hint = near_miss(name, shipped) or f"; use {', '.join(map(quoted, shipped))} or a .c file"
        system.complain("policy", f"Janus ships no policy {quoted(name)}{hint}")
    elif not os.path.isfile(file):
        hint = near_path(name, system.path.parent)
        system.complain("policy", f"{quoted(name)} is no file (paths count from the spec){hint}")
    else:
        return file.resolve()
    return shipped[_DEFAULT_POLICY]
