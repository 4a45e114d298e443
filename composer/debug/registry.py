"""How commands find running systems: each has a socket in a folder that only its user can enter."""

import errno
import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from composer.errors import JanusError
from composer.paths import PROJECT_SPEC

# A caller's first byte.
ASK_SNAPSHOT, ASK_ABOUT, ASK_UPDATE = b"?", b"a", b"u"

_PATIENCE_SECONDS = 20
_NAME_BYTES = 64  # a socket's whole path has only 107


@dataclass(frozen=True)
class Entry:
    pid: int
    name: str

    @property
    def file(self) -> str:
        return f"{self.pid}.{self.name}"


def system_name(spec: Path) -> str:
    """The spec's, or its folder's for a project's system.toml."""
    name = spec.resolve().parent.name if spec.name == PROJECT_SPEC else spec.stem
    return shortened(name)


def shortened(name: str) -> str:
    plain = "".join(each if each.isprintable() else "?" for each in name)
    return os.fsencode(plain)[:_NAME_BYTES].decode(errors="ignore")


@contextmanager
def listening(entry: Entry) -> Iterator[socket.socket]:
    with _folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        # Under another name until it listens, or a look at it would take it for a leftover.
        early, path = folder / f".{entry.pid}", folder / entry.file
        early.unlink(missing_ok=True)
        listener.bind(str(early))
        try:
            listener.listen()
            early.replace(path)
            yield listener
        finally:
            early.unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def running() -> list[Entry]:
    """Also clears away what killed runs have left."""
    entries = []
    with _folder() as folder:
        for path in folder.iterdir():
            pid, dot, name = path.name.partition(".")
            if dot and pid.isdecimal() and path.is_socket():
                with socket.socket(socket.AF_UNIX) as probe:
                    probe.setblocking(False)
                    outcome = probe.connect_ex(str(path))
                if outcome in (errno.ECONNREFUSED, errno.ENOENT):
                    path.unlink(missing_ok=True)
                else:
                    entries.append(Entry(int(pid), name))
    return sorted(entries, key=lambda entry: entry.pid)


def connect(connection: socket.socket, entry: Entry) -> None:
    with _folder() as folder:
        connection.connect(str(folder / entry.file))


def choose(wanted: str | None, command: str) -> Entry:
    """`command` is how to ask for one by its {pid}."""
    entries = matching = running()
    if not entries:
        raise JanusError("no system is running; `janus run SPEC` starts one")
    if wanted is not None:
        project = Path(wanted, PROJECT_SPEC)
        spec = project if os.path.isfile(project) else Path(wanted)
        names = (shortened(wanted), system_name(spec))
        by_pid = [entry for entry in entries if str(entry.pid) == wanted]
        matching = by_pid or [entry for entry in entries if entry.name in names]
    if len(matching) == 1:
        return matching[0]
    cause = "several systems are running" if matching else f'no running system is "{wanted}"'
    choices = (
        f"  janus {command.replace('{pid}', str(entry.pid))}  # {entry.name}"
        for entry in matching or entries
    )
    raise JanusError("\n".join([f"{cause}; choose one:", *choices]))


def ask(entry: Entry, question: bytes) -> Any:
    """None once the system has ended."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_PATIENCE_SECONDS)
        try:
            connect(connection, entry)
            connection.sendall(question)
            with connection.makefile("rb") as answer:
                line = answer.readline()
        except (TimeoutError, BlockingIOError) as error:
            raise JanusError(f"process {entry.pid} does not answer; is it suspended?") from error
        except (FileNotFoundError, ConnectionError):
            return None
    return json.loads(line) if line.endswith(b"\n") else None


@contextmanager
def _folder() -> Iterator[Path]:
    """By descriptor: that path is short, and nobody can put another folder in its place."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    is_usable = os.path.isabs(runtime) and os.access(runtime, os.W_OK)
    path = Path(runtime, "janus") if is_usable else Path(f"/tmp/janus-{os.geteuid()}")
    try:
        with suppress(FileExistsError):
            path.mkdir(mode=0o700)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError as error:
        raise JanusError(f"cannot use {path}: {error.strerror}") from error
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise JanusError(f"{path} is not yours alone; remove it, or set XDG_RUNTIME_DIR")
        yield Path(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)
