"""The benchmarks' names, and the specs of those that measure themselves."""

from collections.abc import Iterable
from pathlib import Path

from composer.paths import SOURCE_ROOT

FOLDER = SOURCE_ROOT / "bench"

_NAMES_BY_SPEC = {
    **{name: (name,) for name in ("call", "call-kernel", "yield")},
    **{name: (name,) for name in ("l4-c1", "l4-c2", "l4-c3", "l4-c4")},
    "channel": ("channel", "channel-event", "channel-equal", "channel-event-equal"),
    "locks": ("mutex", "semaphore", "mutex-uncontended", "semaphore-uncontended"),
    "aggregate": tuple(f"aggregate-{lookups}" for lookups in range(1, 6)),
}
SPECS = {name: FOLDER / f"{spec}.toml" for spec, names in _NAMES_BY_SPEC.items() for name in names}
NAMES = (*SPECS,)


def specs_for(names: Iterable[str]) -> list[Path]:
    return list(dict.fromkeys(SPECS[name] for name in names if name in SPECS))
