"""Which calls go by gate, by the kernel's counters, and that the results never depend on it."""

import random
from itertools import pairwise

import pytest

from composer.plan.system import read_system
from tests.constructor.graphs import (
    COUNTING,
    CRASH_AT_END,
    GROUND,
    MAX_DEPTH,
    SERVER_DIED,
    TOO_DEEP,
    WALKER,
    WORK_AT_END,
    Graph,
    walk,
)

KEYS = 14


def chain(names):
    return {client: (server, server) for client, server in pairwise([WALKER, *names, GROUND])}


def check(graph, folder):
    """Both modes must agree with the model. Returns the results with gates, and that console."""
    spec = graph.write(folder)
    if not graph.spaces:
        graph.spaces = automatic_spaces(spec)
    for mpk in (False, True):
        found, console = walk(spec, mpk)
        assert found == graph.expected(mpk)
    return found, console


def automatic_spaces(spec):
    placement = read_system(spec).placement
    return {
        space.name: (
            None if space.parent is None else placement.spaces[space.parent].name,
            [name for name, home in placement.space_of.items() if home == number],
        )
        for number, space in enumerate(placement.spaces)
    }


def test_each_kind_of_call_takes_its_path(tmp_path):
    hops = {
        "neighbour": "g",
        "parent": "g",
        "sibling": "k",  # from the parent; it has the walker's key and addresses
        "grandparent": "g",
        "grandchild": "k",
        "cousin": "k",
        "stranger": "k",
        "strangers-neighbour": "g",
        "unscanned": "k",
        "great-uncle": "k",
    }
    spaces = {
        "top": (None, ["grandparent", GROUND]),
        "middle": ("top", ["parent"]),
        "aside": ("top", ["great-uncle"]),
        "first": ("middle", [WALKER, "neighbour", "grandchild"]),
        "second": ("middle", ["sibling", "cousin"]),
        "unrelated": (None, ["stranger", "strangers-neighbour"]),
    }
    walks = [([0] * length, COUNTING) for length in range(1, len(hops) + 2)]
    found, _ = check(Graph(chain(hops), spaces, {"unscanned"}, walks), tmp_path)
    assert found[-1][2] == "".join(hops.values()) + "g"


@pytest.mark.parametrize("last_two", ["gg", "kk"])
def test_the_depth_limit(last_two, tmp_path):
    names = [f"n{depth}" for depth in range(1, MAX_DEPTH + 3)]
    paths = "gkkggkgkkkgggkgggggkkgk" + last_two + "g"
    groups = [[WALKER]]
    for name, path in zip(names, paths, strict=True):
        groups += [[]] if path == "k" else []
        groups[-1].append(name)
    spaces = {"root": (None, [GROUND])} | {f"s{n}": ("root", each) for n, each in enumerate(groups)}
    walks = [
        ([0] * MAX_DEPTH, COUNTING | WORK_AT_END),
        ([1] * (MAX_DEPTH + 1), COUNTING),
        ([0] * (MAX_DEPTH + 2), COUNTING | CRASH_AT_END),
        ([0] * MAX_DEPTH, COUNTING | CRASH_AT_END),
        ([0] * (MAX_DEPTH - 1), COUNTING),
    ]
    found, console = check(Graph(chain(names), spaces, walks=walks), tmp_path)
    assert [status for status, _, _ in found] == [0, TOO_DEEP, TOO_DEEP, SERVER_DIED, 0]
    assert found[0][2] == paths[:MAX_DEPTH]
    assert f"janus: n{MAX_DEPTH}: fault: invalid instruction" in console
    assert f"janus:   at n{MAX_DEPTH}+0x" in console


def random_spaces(generator, names):
    """A forest, in which no line of descent has more components than there are keys."""
    spaces = {"s0": (None, [])}
    reserved = {None: 0, "s0": generator.randint(2, 6)}  # by each space and those above it
    room = {"s0": reserved["s0"] - 1}  # the scheduler has one
    for name in generator.sample(names, len(names)):
        if not any(room.values()):
            parent = generator.choice([each for each, keys in reserved.items() if keys < KEYS])
            new = f"s{len(spaces)}"
            room[new] = generator.randint(1, min(6, KEYS - reserved[parent]))
            reserved[new] = reserved[parent] + room[new]
            spaces[new] = (parent, [])
        home = next(each for each, keys in room.items() if keys)
        room[home] -= 1
        spaces[home][1].append(name)
    return spaces


def random_graph(seed):
    generator = random.Random(seed)
    nodes = [f"n{number}" for number in range(generator.randint(15, 40))]
    order = [WALKER, *nodes, GROUND]
    servers = {
        name: (order[place + 1], generator.choice(order[place + 1 : place + 5]))
        for place, name in enumerate(order[:-1])
    }
    unscanned = set(generator.sample(order[:-1], generator.randint(0, 2)))
    scanned = [name for name in order if name not in unscanned]
    spaces = random_spaces(generator, scanned) if seed % 3 else {}
    walks = []
    for number in range(100):
        bias = generator.random()
        turns = [int(generator.random() < bias) for _ in range(generator.randint(1, 30))]
        ending = generator.choice([0, WORK_AT_END])
        walks.append((turns, COUNTING | (CRASH_AT_END if number in (70, 80, 90) else ending)))
    return Graph(servers, spaces, unscanned, walks)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(9, 15))]
)
def test_random_graphs_agree_with_the_model(seed, tmp_path):
    found, _ = check(random_graph(seed), tmp_path)
    assert {"g", "k"} == {path for _, _, paths in found for path in paths}
