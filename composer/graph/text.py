"""A system's picture as text."""

from collections.abc import Iterator

from composer.graph.model import Box, Call, Picture, label
from composer.spec.entries import CONSTRUCTOR, SCHEDULER

_MOST_NAMED = 6


def as_text(picture: Picture) -> str:
    lines = ["Address spaces", *(line for box in picture.boxes for line in _box(box, "  "))]
    if declared := [call for call in picture.calls if call.interfaces]:
        lines += ["", "Calls"]
    for call in declared:
        route = f"{label(call.clients)} -> {call.server} ({', '.join(call.interfaces)})"
        lines += _call(route, call.why_kernel)
    lines += ["", "Calls that need no deps"]
    for server in (SCHEDULER, CONSTRUCTOR):
        lines += _implied([c for c in picture.calls if c.server == server and not c.interfaces])
    return "\n".join([*lines, "", *picture.notes])


def _box(box: Box, indent: str) -> Iterator[str]:
    yield f"{indent}{box.title()}"
    for row in box.rows.values():
        yield f"{indent}  {row.key_label():11}{label(row.names)}"
    for child in box.children:
        yield from _box(child, f"{indent}  ")


def _implied(calls: list[Call]) -> Iterator[str]:
    """The largest group goes unnamed, if it has many entries."""
    groups: dict[str | None, list[str]] = {}
    for call in calls:
        groups.setdefault(call.why_kernel, []).append(label(call.clients))
    ordered = sorted(groups, key=lambda why: len(groups[why]))
    for why in ordered:
        clients = ", ".join(groups[why])
        if why == ordered[-1] and len(groups[why]) > _MOST_NAMED:
            clients = "all others" if len(groups) > 1 else f"all but {SCHEDULER}"
        yield from _call(f"{clients} -> {calls[0].server}", why)


def _call(route: str, why_kernel: str | None) -> list[str]:
    if why_kernel is None:
        return [f"  gate    {route}"]
    return [f"  kernel  {route}", f"            because {why_kernel}"]
