"""A system's picture as SVG: a row for each component, and to the right a lane for each server."""

from collections import Counter
from collections.abc import Iterator
from html import escape

from composer.graph.model import RENDEZVOUS, Box, Call, Picture, Row, label

_GATE, _KERNEL = "#0b7a4b", "#c2410c"
_CHARACTER = 7.9  # the widest of the usual monospaced fonts, at 13 pixels
_LINE, _PAD, _PORT, _LANE = 22, 10, 16, 18
_KEY_COLUMN = 12  # characters

# Calls to one row that travel alike share a lane.
Lane = tuple[Row, bool, bool]


def as_svg(picture: Picture) -> str:
    return _Drawing(picture).finish()


def _lane(call: Call) -> Lane:
    return call.target, call.why_kernel is None, call.interfaces == (RENDEZVOUS,)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {style}>{escape(text)}</text>'


def _stroke(is_gate: bool) -> str:
    dashes = "" if is_gate else ' stroke-dasharray="6 3"'
    return f'fill="none" stroke="{_GATE if is_gate else _KERNEL}" stroke-width="1.6"{dashes}'


def _badge(x: float, y: float, number: int) -> str:
    circle = f'<circle cx="{x:.0f}" cy="{y:.0f}" r="7.5" fill="{_KERNEL}"/>'
    return circle + _text(x, y, str(number), 'fill="white" font-size="11" text-anchor="middle"')


def _widths(box: Box, depth: int) -> Iterator[float]:
    texts = [len(box.title()), *(_KEY_COLUMN + len(label(r.names)) for r in box.rows.values())]
    yield max(texts) * _CHARACTER + (2 * depth + 5) * _PAD
    for child in box.children:
        yield from _widths(child, depth + 1)


class _Drawing:
    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self._lanes: dict[Lane, list[Call]] = {}
        for call in sorted(picture.calls, key=lambda call: not call.interfaces):
            self._lanes.setdefault(_lane(call), []).append(call)
        self._ports = Counter([c.source for c in picture.calls] + [row for row, *_ in self._lanes])
        self._reasons = list(dict.fromkeys(c.why_kernel for c in picture.calls if c.why_kernel))
        self._right = max(width for box in picture.boxes for width in _widths(box, 0))
        self._next_port: dict[Row, tuple[float, float]] = {}
        self._parts: list[str] = []
        self._y = float(_PAD)

    def finish(self) -> str:
        for box in self._picture.boxes:
            self._box(box, 0)
        named = [self._caption(call) for call in self._picture.calls]
        x = self._right + 2 * _PAD + max(map(len, named)) * _CHARACTER * 11 / 13
        for (target, is_gate, _), calls in self._lanes.items():
            self._draw_lane(x := x + _LANE, target, is_gate, calls)
        width = max(x + 2 * _PAD, self._legend())
        size = f'width="{width:.0f}" height="{self._y:.0f}"'
        view = f'viewBox="0 0 {width:.0f} {self._y:.0f}"'
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {view} '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13">'
        )
        return "\n".join([head, f'<rect {size} fill="white"/>', *self._parts, "</svg>\n"])

    def _box(self, box: Box, depth: int) -> None:
        left, right, top = (depth + 1) * _PAD, self._right - depth * _PAD, self._y
        behind = len(self._parts)
        self._parts.append(_text(left + _PAD, top + 14, box.title(), 'font-weight="bold"'))
        self._y += _LINE + 6
        for row in box.rows.values():
            height = max(self._ports[row], 1) * _PORT + _PAD
            middle = self._y + height / 2
            self._rectangle(left + _PAD, self._y, right - _PAD, self._y + height, "white")
            self._parts += [
                _text(left + 2 * _PAD, middle, row.key_label(), 'fill="#555"'),
                _text(left + _PAD + _KEY_COLUMN * _CHARACTER, middle, label(row.names)),
            ]
            self._next_port[row] = right - _PAD, self._y + (_PAD + _PORT) / 2
            self._y += height + 6
        for child in box.children:
            self._box(child, depth + 1)
        self._rectangle(left, top, right, self._y + 2, "#dbe7f5" if depth % 2 else "#eef2f7")
        self._parts.insert(behind, self._parts.pop())
        self._y += _PAD

    def _rectangle(self, left: float, top: float, right: float, bottom: float, fill: str) -> None:
        self._parts.append(
            f'<rect x="{left:.0f}" y="{top:.0f}" width="{right - left:.0f}" '
            f'height="{bottom - top:.0f}" rx="5" fill="{fill}" stroke="#8794a5"/>'
        )

    def _port(self, row: Row) -> tuple[float, float]:
        x, y = self._next_port[row]
        self._next_port[row] = x, y + _PORT
        return round(x), round(y)

    def _caption(self, call: Call) -> str:
        """Names replicas where the rows do not tell which are meant."""
        clients = f"{label(call.clients)}: " if call.clients != call.source.names else ""
        server = f" of {call.server}" if call.interfaces and len(call.target.names) > 1 else ""
        return clients + ", ".join(call.interfaces) + server

    def _draw_lane(self, lane: float, target: Row, is_gate: bool, calls: list[Call]) -> None:
        colour = _GATE if is_gate else _KERNEL
        tip, end = self._port(target)
        ports = [self._port(call.source) for call in calls]
        heights = [end, *(y for _, y in ports)]
        branches = "".join(f"M{x} {y}H{lane:.0f}" for x, y in [(tip + 8, end), *ports])
        trunk = f"M{lane:.0f} {min(heights)}V{max(heights)}"
        self._parts.append(f'<path d="{trunk}{branches}" {_stroke(is_gate)}/>')
        self._parts.append(f'<path d="M{tip} {end}l10 -5v10z" fill="{colour}"/>')
        for call, (_, y) in zip(calls, ports, strict=True):
            if caption := self._caption(call):
                style = f'fill="{colour}" font-size="11"'
                self._parts.append(_text(self._right + _PAD, y - 9, caption, style))
            if call.why_kernel:
                self._parts.append(_badge(lane, y, self._reasons.index(call.why_kernel) + 1))
            else:
                self._parts.append(f'<circle cx="{lane:.0f}" cy="{y}" r="3" fill="{colour}"/>')

    def _legend(self) -> float:
        """Returns its width."""
        reasons = [f"by the kernel, because {reason}" for reason in self._reasons]
        for number, text in enumerate(["by gate", *reasons]):
            self._y += _LINE
            self._parts.append(f'<path d="M{_PAD} {self._y:.0f}h36" {_stroke(not number)}/>')
            self._parts += [_badge(_PAD + 36, self._y, number)] if number else []
            self._parts.append(_text(_PAD + 52, self._y, text))
        for note in self._picture.notes:
            self._y += _LINE
            self._parts.append(_text(_PAD, self._y, note, 'fill="#555"'))
        self._y += _LINE
        return 72 + max(map(len, [*reasons, *self._picture.notes])) * _CHARACTER
