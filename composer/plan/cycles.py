"""Finds each cycle among deps or parents."""

import graphlib
from collections.abc import Iterator


def break_cycles(edges: dict[str, list[str]]) -> Iterator[list[str]]:
    """Yields cycles, which end as they start, and takes out an edge of each until none is left."""
    while True:
        try:
            graphlib.TopologicalSorter(edges).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        yield cycle
        edges[cycle[0]] = [name for name in edges[cycle[0]] if name != cycle[1]]
