"""Which of musl's files make up a component's C library, and the headers that they need."""

import re
from dataclasses import dataclass
from pathlib import Path

from composer.files import write_if_changed
from composer.paths import SOURCE_ROOT

PORT = SOURCE_ROOT / "lib" / "libc"

# POSIX message queues have nothing to work on.
OMITTED_FOLDERS = {"mq"}

# What lib/libc does in its own way, by path below musl's src/ without the suffix.
REPLACED = {
    "conf/sysconf",
    "env/__libc_start_main",
    "legacy/getloadavg",
    "linux/membarrier",
    "malloc/mallocng/free",
    "malloc/mallocng/malloc",
    "misc/syscall",
    "misc/syslog",
    "process/system",
    *(f"sched/sched_{how}{what}" for how in ("get", "set") for what in ("param", "scheduler")),
    "signal/restore",
    "signal/sigtimedwait",
    *(f"stdio/{name}" for name in ("fgetc", "fputc", "getc", "getchar", "putc", "putchar")),
    "stdio/__lockfile",
    "string/memchr",
    "string/memcmp",
    "string/memcpy",
    "string/memmove",
    "string/memset",
    "string/strlen",
    "thread/__lock",
    "thread/__unmapself",
    "thread/clone",
    *(f"thread/mtx_{name}" for name in ("lock", "trylock", "unlock")),
    "thread/pthread_attr_get",
    *(f"thread/pthread_cond_{name}" for name in ("broadcast", "signal", "timedwait")),
    "thread/pthread_create",
    *(f"thread/pthread_{how}name_np" for how in ("get", "set")),
    "thread/pthread_getspecific",
    "thread/pthread_key_create",
    *(f"thread/pthread_mutex_{name}" for name in ("lock", "timedlock", "trylock", "unlock")),
    *(f"thread/pthread_mutex_{name}prioceiling" for name in ("get", "set")),
    "thread/pthread_mutexattr_setprotocol",
    "thread/pthread_setspecific",
    *(f"thread/pthread_spin_{name}" for name in ("lock", "trylock", "unlock")),
    *(f"thread/pthread_rwlock_{name}" for name in ("destroy", "unlock")),
    *(f"thread/pthread_rwlock_{how}lock" for how in ("timedrd", "timedwr", "tryrd", "trywr")),
    *(f"thread/sem_{name}" for name in ("open", "post", "timedwait", "unlink")),
    "thread/synccall",
    "thread/tss_set",
    "time/timer_delete",
    "unistd/alarm",
    "unistd/ualarm",
}

# The x86-64 files that use neither FS nor `syscall`. Portable C stands in for all the others.
MACHINE_FILES = ["fenv/x86_64/*", "math/x86_64/*", "setjmp/x86_64/*", "signal/x86_64/sigsetjmp.s"]

# The x87 code that does not count as a program's own: see lib/libc/stdio/conversions.c.
CONVERSIONS = {
    *("internal/floatscan", "stdio/vfprintf", "stdio/vfscanf", "stdlib/strtod"),
    *(f"math/{name}" for name in ("copysignl", "fabsl", "fmodl", "frexpl", "scalbnl")),
}
WIDE_CFLAGS = ["-include", str(PORT / "arch/wide.h")]
NARROW_FILES = ["stdio/vfprintf.c", "math/frexpl.c"]
NARROW_CFLAGS = ["-include", str(PORT / "arch/narrow.h"), "-mlong-double-64"]

CFLAGS = [
    "-D_XOPEN_SOURCE=700",
    "-ffreestanding",
    "-fexcess-precision=standard",
    "-frounding-math",
    "-fno-strict-aliasing",
    "-fno-asynchronous-unwind-tables",
    "-Wa,--noexecstack",
    "-g1",
]
# GCC has no FENV_ACCESS, and would move arithmetic past the test of the flags that it raises.
MATHS_CFLAGS = ["-fno-tree-sink"]


@dataclass(frozen=True)
class Libc:
    include: list[Path]  # the public headers, in order; pass them with -isystem
    sources: list[Path]
    maths: list[Path]  # more of them, for MATHS_CFLAGS
    wide: list[Path]  # the conversions, for WIDE_CFLAGS
    narrow: list[Path]  # for NARROW_CFLAGS
    cflags: list[str]  # for the sources only, and ahead of the public headers


def prepare(source: Path, out: Path) -> Libc:
    """Generates musl's headers from the tree at `source` into `out`, and describes the build."""
    machine = source / "arch" / "x86_64"
    types = (machine / "bits/alltypes.h.in").read_text()
    types += (source / "include/alltypes.h.in").read_text()
    version = (source / "VERSION").read_text().strip()
    write_if_changed(out / "include/bits/alltypes.h", "".join(map(_guard_type, types.splitlines())))
    write_if_changed(out / "include/bits/syscall.h", _call_numbers(machine / "bits/syscall.h.in"))
    write_if_changed(
        out / "include/bits/syscall_names.h", _call_names(machine / "bits/syscall.h.in")
    )
    write_if_changed(out / "internal/version.h", f'#define VERSION "{version}"\n')

    public = [PORT / "include", machine, source / "arch/generic", out / "include"]
    internal = [out / "internal", source / "src/include", source / "src/internal"]
    upstream = _upstream_sources(source / "src")
    wide = [upstream.pop(name) for name in sorted(CONVERSIONS)]
    maths = [upstream.pop(name) for name in list(upstream) if name.startswith(("math", "complex"))]
    return Libc(
        include=[*public, source / "include"],
        sources=[*upstream.values(), *sorted(PORT.rglob("*.c"))],
        maths=maths,
        wide=wide,
        narrow=[source / "src" / name for name in NARROW_FILES],
        cflags=[*CFLAGS, f"-I{PORT / 'arch'}"]
        + [word for folder in internal for word in ("-isystem", str(folder))],
    )


def _upstream_sources(root: Path) -> dict[str, Path]:
    """By the names that REPLACED uses."""
    portable = {
        f"{folder}/{path.stem}": path
        for folder in [*sorted(entry.name for entry in root.iterdir()), "malloc/mallocng"]
        if folder not in OMITTED_FOLDERS
        for path in sorted((root / folder).glob("*.c"))
    }
    machine = {
        f"{path.parent.parent.name}/{path.stem}": path
        for pattern in MACHINE_FILES
        for path in sorted(root.glob(pattern))
    }
    return {name: path for name, path in (portable | machine).items() if name not in REPLACED}


def _guard_type(line: str) -> str:
    """Turns a line of alltypes.h.in into a definition that appears once, and only on request."""
    if match := re.fullmatch(r"TYPEDEF (.*) (\w+);", line):
        name, definition = match[2], f"typedef {match[1]} {match[2]};"
    elif match := re.fullmatch(r"(STRUCT|UNION) +(\w+) (.*);", line):
        kind = match[1].lower()
        name, definition = f"{kind}_{match[2]}", f"{kind} {match[2]} {match[3]};"
    else:
        return line + "\n"
    return (
        f"#if defined(__NEED_{name}) && !defined(__DEFINED_{name})\n"
        f"#define __DEFINED_{name}\n{definition}\n#endif\n"
    )


def _call_numbers(template: Path) -> str:
    numbers = template.read_text()
    return numbers + numbers.replace("__NR_", "SYS_")


def _call_names(template: Path) -> str:
    """Initialises an array by number, for lib/linux."""
    calls = re.findall(r"__NR_(\w+)\s+(\d+)", template.read_text())
    return "".join(f'[{number}] = "{name}",\n' for name, number in calls)
