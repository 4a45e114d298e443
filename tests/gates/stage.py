"""A built system of puppets, and where everything in it lies."""

import json
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from composer.build.program import read_program
from composer.image.assemble import BuiltSystem
from composer.plan.quotas import count_ids
from composer.plan.system import read_system
from tests.gates.gate_code import ABI, SPEC, gate_code, read_symbols
from tests.support import build


@dataclass(frozen=True)
class Role:
    """A puppet that starts when the script says so. Its `space` is split from the root."""

    name: str
    server: str = "victim"
    space: str | None = None
    holds: bool = True
    grants: tuple[str, ...] = ()
    img: str = "puppet"
    is_insider: bool = False
    memory: str = "256K"


CAST = (
    Role("server"),
    Role("client", is_insider=True),
    Role("bystander", holds=False),
    Role("caller", server="server"),
    Role("outer", server="caller", is_insider=True),
    Role("careful-client", server="server", img="careful"),
    Role("careful-caller", server="careful"),
    Role("twin", space="left", is_insider=True),
    Role("sibling", space="right", is_insider=True),
)


@dataclass(frozen=True, eq=False)
class Actor:
    name: str
    id: int
    key: int
    thread: int
    symbols: dict[str, int]
    imports: list[str]

    def __getitem__(self, symbol):
        return (self.key << ABI["KEY_SHIFT"]) + self.symbols[symbol]

    def slot(self, function="target_enter"):
        return ABI["SLOT_FIRST_IMPORT"] + self.imports.index(function)

    @property
    def rights(self):
        """Written out apart from the kernel's: its own key, and reading under the public one."""
        return 0xFFFFFFFF ^ (3 << 2 * self.key) ^ (1 << 2 * ABI["PUBLIC_KEY"])

    @property
    def stack(self):
        """A stack with room both ways, on which `ret` leads to the landing."""
        return self["scratch"] + 8 * (ABI["SCRATCH_WORDS"] // 2)

    @property
    def record(self):
        return ABI["RECORDS_ADDRESS"] + self.id * ABI.sizes["record"]

    @property
    def dcb(self):
        return ABI["DCBS_ADDRESS"] + self.thread * ABI.sizes["dcb"]

    @property
    def gate_table(self):
        return ABI["GATE_TABLES_ADDRESS"] + self.id * ABI["GATE_TABLE_BYTES"]


@dataclass(frozen=True, eq=False)
class Stage:
    built: BuiltSystem
    actors: dict[str, Actor]
    dispatch: str
    ids: dict[str, int]
    mpk: bool = True
    gates: bytes | None = None  # in place of the real page

    def __getitem__(self, name):
        return self.actors[name]

    def image(self):
        image = self.built.image.read_bytes()
        assert image.count(gate_code().page) == 1, "the kernel was rebuilt during the tests"
        return image.replace(gate_code().page, self.gates) if self.gates else image


def make_stage(cast=CAST, dispatch="protected", **changes):
    stage = _build(cast, dispatch)
    return replace(stage, **changes) if changes else stage


@cache
def _workspace():
    return tempfile.TemporaryDirectory(prefix="janus-gates-")


_symbols = cache(read_symbols)


@cache
def _build(cast, dispatch):
    spec = Path(tempfile.mkdtemp(dir=_workspace().name)) / "stage.toml"
    spec.write_text(_spec(cast, dispatch))
    system, built = read_system(spec), build(spec)
    # Out of the cache, which would otherwise gain an image with each run.
    image = spec.with_suffix(".img")
    image.write_bytes(built.image.read_bytes())
    built.image.unlink()
    actors, thread = {}, ABI["BOOT_THREAD_ID"]
    for id, (name, component) in enumerate(system.components.items(), ABI["CONSTRUCTOR_ID"]):
        program, key = built.programs[name], system.placement.key_of[name]
        imports = list(read_program(program).imports)
        actors[name] = Actor(name, id, key, thread, _symbols(program), imports)
        thread += component.settings.threads
    return Stage(
        replace(built, image=image, programs={}),
        actors,
        dispatch,
        count_ids(system.components, ABI["ID_COUNT_UNIT"]),
    )


def _spec(cast, dispatch):
    folder = json.dumps(f"{SPEC.parent}/", ensure_ascii=False)[:-1]
    text = f'system.dispatch = "{dispatch}"\n' + SPEC.read_text()
    for role in cast:
        text += f"""
            [[components]]
            name = "{role.name}"
            img = "./{role.img}"
            start = false
            memory = "{role.memory}"
            grants = {json.dumps(role.grants)}
            deps = [
                {{ srv = "{role.server}", held = {json.dumps(role.holds)} }},
                {{ srv = "sched", interface = "insider", held = {json.dumps(role.is_insider)} }},
                {{ srv = "sched", interface = "mirror" }},
            ]
        """
    text += '\n[[address_spaces]]\nname = "root"\ncomponents = ["sched"]\n'
    for space in sorted({role.space for role in cast} - {None}):
        members = json.dumps([role.name for role in cast if role.space == space])
        text += f'[[address_spaces]]\nname = "{space}"\nparent = "root"\ncomponents = {members}\n'
    return text.replace('"./', folder)
