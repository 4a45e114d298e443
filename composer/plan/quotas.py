"""Shares out thread and region ids. Each component has its own, so none can use up another's."""

from collections.abc import Callable
from dataclasses import replace

from composer.spec.entries import CONSTRUCTOR, SCHEDULER, Component
from composer.spec.settings import Limits, Settings

_DEFAULT_THREADS = 32
_DEFAULT_REGIONS = 16
# Each id costs memory, so those that name no limit share this many, but get at least a few each.
_DEFAULT_IDS = 4096
_FEW = 4


def with_quotas(components: dict[str, Component], limits: Limits) -> dict[str, Component]:
    """Those that name no limit get the default, or an equal share if that is less."""
    everyone = list(components.values())
    ids = limits.threads - _count_own_threads(everyone)
    threads = _share(everyone, "threads", lambda each: each.threads, ids, 1)
    regions = _share(everyone, "regions", lambda each: each.regions, limits.regions, 0)

    def filled(settings: Settings) -> Settings:
        if settings.threads is None:
            settings = replace(settings, threads=min(threads, _DEFAULT_THREADS))
        if settings.regions is None:
            settings = replace(settings, regions=min(regions, _DEFAULT_REGIONS))
        return settings

    return {each.name: replace(each, settings=filled(each.settings)) for each in everyone}


def count_ids(components: dict[str, Component], unit: int) -> dict[str, int]:
    """By the fields of struct id_counts, but for stacks, in whole units. No id is 0."""
    everyone = list(components.values())
    threads = sum(each.settings.threads or 0 for each in everyone)
    counts = {
        "components": 1 + len(everyone),
        "threads": 1 + threads + _count_own_threads(everyone),
        "regions": 1 + sum(each.settings.regions or 0 for each in everyone),
        "pairs": 1 + sum(len(each.scheduling.ipc) for each in everyone),
        # The console has a turn for each, one for the threads that have none, and one for the end.
        "supervisors": 2 + _count_supervisors(everyone),
    }
    return {kind: count + -count % unit for kind, count in counts.items()}


def _count_own_threads(everyone: list[Component]) -> int:
    """The supervisors, and the thread for updates."""
    return 1 + _count_supervisors(everyone)


def _count_supervisors(everyone: list[Component]) -> int:
    """As constructor/supervisor.c makes them."""
    supervisors = {
        each.name if each.scheduling.budget else (each.scheduling.main_core, each.settings.priority)
        for each in everyone
        if each.name not in (CONSTRUCTOR, SCHEDULER)
    }
    return len(supervisors)


def _share(
    everyone: list[Component],
    key: str,
    limit_of: Callable[[Settings], int | None],
    ids: int,
    least: int,
) -> int:
    asked = [limit_of(each.settings) for each in everyone]
    taken = sum(limit or 0 for limit in asked)
    silent = asked.count(None)
    if (needed := taken + silent * least) > ids:
        largest = max(everyone, key=lambda each: limit_of(each.settings) or 0)
        problem = f'the components\' "{key}" add up to {needed}, and a system can have {ids}'
        if silent * least:
            problem += f"; that counts {least} for each that names none, implied components too"
        largest.table.complain(key, problem)
    return min((ids - taken) // max(silent, 1), max(_DEFAULT_IDS // max(silent, 1), _FEW))
