"""Reading users' text files, and writing files that no reader ever sees half done."""

import codecs
import fcntl
import hashlib
import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from composer.errors import JanusError

MAX_TEXT_BYTES = 1 << 20
SOURCE_SUFFIXES = (".toml", ".idl", ".c", ".h", ".s", ".asm", ".inc", ".a")


def read_text(path: Path) -> str:
    """A spec or interface file, with plain newlines and without a byte order mark."""
    try:
        # Opening a pipe could wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise JanusError(f"{path}: not a regular file")
        with path.open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise JanusError(f"{path}: {error.strerror}") from error
    if len(raw) > MAX_TEXT_BYTES:
        raise JanusError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and b"\0" in raw:
        line = raw.count(b"\n", 0, raw.index(0)) + 1
        raise JanusError(f"{path}:{line}: not a text file (it holds NUL bytes); save it as UTF-8")
    try:
        text = raw.decode("utf-16" if wide else "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise JanusError(f"{path}:{line}: not valid text; save the file as UTF-8") from error
    return re.sub(r"(?<!\r)\r++\n", "\n", text).replace("\r", "\n")


def real_path(path: Path) -> Path:
    """As Path.resolve, which before Python 3.13 raises RuntimeError at a loop of links."""
    return Path(os.path.realpath(path))


def check_output(output: Path, spec: Path | None = None) -> None:
    """Refuses early what could not be written later, or should not. The file stays as it is."""
    if not output.parent.is_dir():
        raise JanusError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and not output.is_file():
        raise JanusError(f"cannot write {output}: it is not a regular file")
    if output.exists() and spec and os.path.samefile(output, spec):
        raise JanusError(f"cannot write {output}: it is the spec")
    if output.exists() and output.resolve().suffix.lower() in SOURCE_SUFFIXES:
        raise JanusError(f"cannot write {output}: it would replace a source file")
    try:
        with suppress(FileNotFoundError):
            os.close(os.open(output, os.O_WRONLY))
        tempfile.TemporaryFile(dir=real_path(output).parent).close()
    except OSError as error:
        raise JanusError(f"cannot write {output}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes the place of `path` if the block ends well."""
    temporary = path.with_name(f".janus-{os.getpid()}.partial")
    try:
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise JanusError(f"cannot write {path}: {error.strerror}") from error


def write_if_changed(path: Path, content: str | bytes) -> None:
    """Keeps the file's time stamp if it already holds this, so that nothing is rebuilt."""
    raw = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if not path.is_file() or path.read_bytes() != raw:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, raw)


def unique_name(label: str, *identity: object) -> str:
    """A plain file name that starts like `label` and differs whenever `identity` does."""
    digest = hashlib.sha256(ascii([str(part) for part in identity]).encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', label)[:40]}-{digest[:10]}"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other builds out of this cache."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"janus: waiting for another build in {folder}", file=sys.stderr, flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
