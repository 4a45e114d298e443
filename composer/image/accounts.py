"""Whom an instance's first program runs as, by its own /etc/passwd and /etc/group."""

import re
from dataclasses import dataclass

from composer.errors import JanusError
from composer.plan.overlay import Overlay
from composer.spec.params import MAX_PARAMS_BYTES
from composer.spec.problems import quoted
from composer.spec.tree import read_part

_MAX_FILE_BYTES = 16 << 20
_HIGHEST_ID = (1 << 32) - 2


@dataclass(frozen=True)
class Account:
    user: int
    group: int
    other_groups: tuple[int, ...]
    home: str

    def __str__(self) -> str:
        """As the setting "janus.user" has it."""
        others = ",".join(map(str, self.other_groups))
        return f"{self.user}:{self.group}" + f":{others}" * bool(others)


def find_account(files: Overlay, wanted: str) -> Account:
    """`wanted` is "USER" or "USER:GROUP", by name or number, or empty for root."""
    account = _find(files, wanted)
    # Both become params, which take pages on top of the instance's "memory".
    if len(f"{account}{account.home}".encode()) > MAX_PARAMS_BYTES:
        limit = f"the limit of {MAX_PARAMS_BYTES >> 10}K"
        raise JanusError(f"its user's home folder and groups take more than {limit}")
    return account


def _find(files: Overlay, wanted: str) -> Account:
    user, _, group = wanted.partition(":")
    users = [row for row in _rows(files, "/etc/passwd", 6) if _id(row[3]) is not None]
    groups = _rows(files, "/etc/group", 4)
    user_id, row = _look_up(users, user or "0", "user", "/etc/passwd")
    home = row[5] if row and row[5] else "/"
    if group:
        return Account(user_id, _look_up(groups, group, "group", "/etc/group")[0], (), home)
    others = {int(each[2]) for each in groups if row and row[0] in each[3].split(",")}
    return Account(user_id, int(row[3]) if row else 0, tuple(sorted(others)), home)


def _look_up(rows: list[list[str]], name: str, kind: str, path: str) -> tuple[int, list[str]]:
    """A number needs no row."""
    if (id := _id(name)) is not None:
        return id, next((row for row in rows if int(row[2]) == id), [])
    if row := next((row for row in rows if row[0] == name), None):
        return int(row[2]), row
    raise JanusError(f"the image's {kind} {quoted(name)} is not in its {path}")


def _id(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,10}", text) and int(text) <= _HIGHEST_ID else None


def _rows(files: Overlay, path: str, columns: int) -> list[list[str]]:
    node = files.find(path)
    raw = read_part(node, 0, _MAX_FILE_BYTES) if node and not node.is_folder else b""
    rows = (line.strip().split(":") for line in re.split("[\n\0]", raw.decode(errors="replace")))
    return [row for row in rows if len(row) >= columns and _id(row[2]) is not None]
