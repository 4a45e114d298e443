"""Writes scenes into a copy of a stage's image, boots it, and checks what must hold in any scene.

The guest's clock counts instructions and skips idle time, so a timetable makes every run alike.
"""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.gates.gate_code import ABI, SPEC
from tests.gates.steps import WORD, call, say, sleep_until
from tests.gates.transcript import read_scenes
from tests.support import run_system

MARKER = b"The host puts its script here."
# The firmware's search for them would be most of a short play.
_NO_DISKS = ("-machine", "sata=off")

# In nanoseconds, which are instructions. The last three count from a scene's start.
OVERTURE = 200_000_000
SCENE = 40_000_000
CUE = 10_000_000
CURTAIN = 20_000_000
AFTERMATH = 30_000_000


@dataclass
class Scene:
    """Each actor in `parts` is created afresh, in that order, and destroyed at the end."""

    start: int
    title: str
    parts: dict[str, dict[int, list[bytes]]] = field(default_factory=dict)
    at_cue: list[bytes] = field(default_factory=list)  # for the director, who preempts all others
    identities: dict[str, int] = field(default_factory=dict)  # these two are known afterwards
    events: list = field(default_factory=list)

    @property
    def cue(self):
        return self.start + CUE

    def main(self, actor, *steps):
        self.parts.setdefault(actor.name, {})[0] = list(steps)

    def serve(self, actor, *steps, call=1):
        self.parts.setdefault(actor.name, {})[call] = list(steps)


class Play:
    """`watchers` last for the whole play: they sleep in the scheduler, and guard their canaries."""

    def __init__(self, stage, watchers=(), opening=(), after_each=(), closing=()):
        self.stage = stage
        self.scenes = []
        self._watchers = [stage["victim"], *watchers]
        self._opening, self._after_each, self._closing = opening, after_each, closing

    def scene(self, title=""):
        self.scenes.append(Scene(OVERTURE + len(self.scenes) * SCENE, title))
        return self.scenes[-1]

    def boot(self, extra_arguments=(), **options):
        """The console, whatever happened."""
        image = self.stage.image()
        script = self._script()
        for match in list(re.finditer(MARKER, image)):
            image = image[: match.start()] + script + image[match.start() + len(script) :]
        with tempfile.NamedTemporaryFile() as file:
            file.write(image)
            file.flush()
            built = replace(self.stage.built, image=Path(file.name))
            options |= {"built": built, "extra_arguments": (*_NO_DISKS, *extra_arguments)}
            return run_system(SPEC, mpk=self.stage.mpk, icount=True, **options).console

    def run(self, **options):
        """Gives each scene its events. Returns those of the last."""
        console = self.boot(**options)
        stretches = read_scenes(console)
        assert len(stretches) == len(self.scenes) + 2, f"it ended early:\n{console[-1000:]}"
        opening, *middle, closing = stretches
        assert not opening, opening
        for scene, events in zip(self.scenes, middle, strict=True):
            scene.events = events
            for event in events:
                self._check(event, scene)
        alive = [(watcher.name, "says") for watcher in self._watchers]
        assert sorted((event.actor, event.kind) for event in closing) == sorted(alive), closing
        return self.scenes[-1].events

    def _check(self, event, scene):
        actor = self.stage[event.actor]
        where = f"in the scene {scene.title!r}: {event}"
        assert event.kind != "alarm", f"a canary changed, or a call went wrong, {where}"
        if event.kind in ("entered", "landed") and self.stage.mpk:
            assert event["pkru"] == actor.rights, f"another's rights {where}"
        own_memory = re.match(r"(read of|write to) (\w+): denied by its protection key", event.text)
        if own_memory and int(own_memory[2], 16) >> ABI["KEY_SHIFT"] == actor.key:
            raise AssertionError(f"another's rights {where}")
        for byte in re.findall(r"([a-e][0-9a-f])\1\1", event.text):
            owner = int(byte, 16) - ABI["CANARY_BYTE"]
            others = {each.id for each in self.stage.actors.values()} - {actor.id}
            assert owner not in others, f"another's canary was read {where}"

    def _script(self):
        parts, steps = [], []
        for identity, number, own_steps in self._parts():
            part = {"first_step": len(steps), "step_count": len(own_steps)}
            parts.append(ABI.pack("part", {"identity": identity, "call": number, **part}))
            steps += own_steps
        assert len(parts) < ABI["MAX_PARTS"] and len(steps) <= ABI["MAX_STEPS"], "too long a play"
        fields = {"marker": MARKER, "parts": b"".join(parts), "steps": b"".join(steps)}
        sizes = {name: size for name, (_, size) in ABI.fields["script"].items()}
        return ABI.pack("script", {name: fields[name].ljust(sizes[name], b"\0") for name in fields})

    def _parts(self):
        lives = Counter()

        def born(actor):
            lives[actor.name] += 1
            return lives[actor.name] << 32 | actor.id

        yield born(self.stage["director"]), 0, list(self._directions())
        for watcher in self._watchers:
            naps = [sleep_until(watcher, scene.start + AFTERMATH) for scene in self.scenes]
            yield born(watcher), 0, [*naps, sleep_until(watcher, self._end - CUE), say(0)]
        for scene in self.scenes:
            for name, parts in scene.parts.items():
                identity = scene.identities[name] = born(self.stage[name])
                yield from ((identity, number, steps) for number, steps in parts.items() if steps)

    @property
    def _end(self):
        return OVERTURE + (len(self.scenes) + 1) * SCENE

    def _directions(self):
        director = self.stage["director"]

        def control(verb, actor, *arguments):
            return call(director, f"control_{verb}", actor.id, *arguments, expect=0)

        yield from (control("create", watcher) for watcher in self._watchers[1:])
        yield sleep_until(director, OVERTURE // 2)
        yield from self._opening
        yield say(0)
        for number, scene in enumerate(self.scenes, 1):
            actors = [self.stage[name] for name in scene.parts]
            yield sleep_until(director, scene.start)
            yield from (control("create", actor) for actor in actors)
            if scene.at_cue:
                yield sleep_until(director, scene.cue)
                yield from scene.at_cue
            yield sleep_until(director, scene.start + CURTAIN)
            yield from (control("destroy", actor) for actor in actors)
            yield from (control("await_gone", actor, scene.start + AFTERMATH) for actor in actors)
            yield from self._after_each
            yield say(number)
        yield from self._closing
        yield sleep_until(director, self._end)
        yield say(WORD)
        yield from (call(director, "control_destroy", id, expect=0) for id in self._everyone_else())

    def _everyone_else(self):
        fixed = ("constructor", "sched", "director")
        return [actor.id for actor in self.stage.actors.values() if actor.name not in fixed]
