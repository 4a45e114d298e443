"""Call graphs of one program, and a model of what each walk through them must find."""

import re
from dataclasses import dataclass, field

from tests.constructor.specs import entry, read_spec, write_spec
from tests.support import run_system

COUNTING, CRASH_AT_END, WORK_AT_END = 1, 2, 4
SERVER_DIED, TOO_DEEP = -0x1002, -0x1001
MAX_DEPTH = 24
GROUND, WALKER = "ground", "walker"


@dataclass
class Graph:
    servers: dict  # the left and the right one of the walker and of each node
    spaces: dict = field(default_factory=dict)  # name -> (parent, members); none is automatic
    unscanned: set = field(default_factory=set)
    walks: list = field(default_factory=list)  # (turns, how), with 0 for left and 1 for right

    def number(self, name):
        return 1 + [GROUND, *self.servers].index(name)

    def write(self, folder):
        spec = read_spec("graph.toml")
        node, walker = entry(spec, "node"), entry(spec, WALKER)
        spec["components"].remove(node)
        for name, (left, right) in self.servers.items():
            deps = [{"srv": left, "interface": "left"}, {"srv": right, "interface": "right"}]
            own = {"name": name, "deps": deps, "scan": name not in self.unscanned}
            if name == WALKER:
                words = (f"{_route(turns)} {how}" for turns, how in self.walks)
                walker.update(own, params={"walks": " ".join(words)})
            else:
                spec["components"].append(node | own | {"params": {"number": self.number(name)}})
        if self.spaces:
            spec["address_spaces"] = [
                {"name": name, "components": members} | ({"parent": parent} if parent else {})
                for name, (parent, members) in self.spaces.items()
            ]
        return write_spec(spec, folder)

    def sees(self, client, server):
        """Whether the server is in the client's space, or in one that that was split from."""
        space = next((name for name, each in self.spaces.items() if client in each[1]), None)
        while space and server not in self.spaces[space][1]:
            space = self.spaces[space][0]
        return space is not None

    def expected(self, mpk):
        """For each walk: its status, its digest, and a letter for each call's path."""
        dead = set()
        return [self._step(WALKER, turns, how, 0, dead, mpk) for turns, how in self.walks]

    def _step(self, client, turns, how, depth, dead, mpk):
        server, rest = self.servers[client][turns[0]], turns[1:]
        if server in dead:
            return SERVER_DIED, 0, ""
        if depth == MAX_DEPTH:
            return TOO_DEEP, 0, ""
        if not rest and how & CRASH_AT_END:
            dead.add(server)
            return SERVER_DIED, 0, ""
        status, digest, paths = 0, 0, ""
        if rest and server != GROUND:
            status, digest, paths = self._step(server, rest, how, depth + 1, dead, mpk)
        path = "g" if mpk and self.sees(client, server) else "k"
        return status, (digest * 1000003 + self.number(server)) % 2**64, path + paths


def walk(spec, mpk):
    """Boots it, and returns the walks' results as Graph.expected does, and the console."""
    result = run_system(spec, mpk=mpk, icount=True)
    assert result.status == 0
    lines = re.findall(r"(?m)^\[walker\] (-?\d+) (\d+) (\d+)$", result.console)
    found = [(int(status), int(digest), _letters(int(paths))) for status, digest, paths in lines]
    return found, result.console


def _route(turns):
    return sum(turn << place for place, turn in enumerate([*turns, 1]))


def _letters(paths):
    return "".join("gk"[paths >> place & 1] for place in range(paths.bit_length() - 1))
