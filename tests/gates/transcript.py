"""Reads a play's console as events, scene by scene."""

import re
from dataclasses import dataclass, field

_REPORT = re.compile(r"\[(?P<actor>\S+)\] (?P<kind>\w+):(?P<text>.*)")
_FAULT = re.compile(r"janus: (?P<actor>\S+): (?P<kind>fault): (?P<text>.*)")


@dataclass(frozen=True)
class Event:
    actor: str
    kind: str  # says, called, entered, landed, alarm or fault
    text: str
    values: dict[str, int] = field(repr=False)

    def __getitem__(self, name):
        return self.values.get(name, 0)

    @property
    def status(self):
        word = self["status" if self.kind == "called" else "rdi"]
        return word - (word >> 63 << 64)


def read_scenes(console):
    """The director's `says` end each stretch of events. What follows the last is dropped."""
    scenes = [[]]
    for line in console.splitlines():
        if match := _REPORT.fullmatch(line) or _FAULT.fullmatch(line):
            assert not re.search(r"=\w*[g-z]", line), f"a report was cut short: {line}"
            values = {name: int(word, 16) for name, word in re.findall(r"(\w+)=(\w+)", line)}
            event = Event(match["actor"], match["kind"], match["text"].strip(), values)
            if (event.actor, event.kind) == ("director", "says"):
                scenes.append([])
            else:
                scenes[-1].append(event)
    return scenes[:-1]


def outline(events):
    return [f"{event.actor} {event.kind}" for event in events]


def only(events, actor, kind):
    found = [event for event in events if (event.actor, event.kind) == (actor, kind)]
    assert len(found) == 1, f"expected one `{actor} {kind}` in {events}"
    return found[0]
