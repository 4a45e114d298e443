"""Writes a ninja file and runs it, showing progress.

Every spec's steps run in the cache with one log, so they share what they have in common.
Headers are tracked in plain dependency files: ninja's own database of them forgets the steps
that the current spec lacks.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache as memoized
from itertools import pairwise
from pathlib import Path

from composer.build.inputs import LINKS, Watch, watching
from composer.build.progress import STATUS, Progress
from composer.errors import JanusError
from composer.files import unique_name, write_if_changed
from composer.host import toolchain
from composer.host.children import dying_with_us

_ODD = re.compile(r"[^\w/.+-]")
_PATH_FLAG = re.compile(r"(-I|-L|-isystem|-iquote|-idirafter|-include|)(/[^\n]*)")
_SEARCH_FLAG = re.compile(r"(?:-I|-L|-isystem|-iquote|-idirafter)(.*)")
_NAMED_FILE = re.compile(r"(?:@|-[\w-]+=?)?(/.*)")

# Stands for $in where that may be longer than a command can be: a file that lists the inputs.
LISTED_INPUTS = "@$listed"


def quote(argv: Iterable[str]) -> str:
    """Keeps arguments text, to both ninja and the shell."""
    return shlex.join(argv).replace("$", "$$")


class Graph:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._lines = ["ninja_required_version = 1.10"]
        self._rules: dict[tuple[str, bool], str] = {}
        self._outputs: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._watches: dict[str, Watch] = {}
        self._places_in = memoized(self._find_places_in)

    def name(self, path: Path | str) -> str:
        """What steps call this file or folder.

        Ninja cannot read quotes and the like in dependency files, so folders that have them are
        reached through links in the cache.
        """
        text = str(path).removeprefix(f"{self._cache}/")
        if not _ODD.search(text):
            return text
        folder = Path(path) if os.path.isdir(path) else Path(path).parent
        odd = next((each for each in [folder, *folder.parents] if _ODD.search(each.name)), None)
        if odd is None or text != str(path):
            return text
        alias = f"{LINKS}{unique_name('folder', odd)}"
        self._aliases[alias] = str(odd)
        return alias + text.removeprefix(str(odd))

    def words(self, argv: Sequence[str]) -> str:
        """Arguments as part of a command, with the paths among them renamed."""
        return quote(
            flag[1] + self.name(flag[2]) if (flag := _PATH_FLAG.fullmatch(word)) else word
            for word in argv
        )

    def step(
        self,
        description: str,
        command: str,
        outputs: Sequence[Path],
        inputs: Sequence[Path],
        also_needs: Sequence[Path] = (),
        depfile: bool = False,
    ) -> None:
        """`command` may use $in and $out, and writes $out.d if `depfile`. Repeats are dropped."""
        targets = self._paths(outputs)
        if targets in self._outputs:
            return
        self._outputs.add(targets)
        lists = f" {LISTED_INPUTS}" in command
        if (command, depfile) not in self._rules:
            self._rules[command, depfile] = f"rule{len(self._rules)}"
            self._lines += [f"rule {self._rules[command, depfile]}", f"  command = {command}"]
            self._lines += ["  depfile = $out.d"] if depfile else []
            self._lines += ["  rspfile = $listed", "  rspfile_content = $in"] if lists else []
        needs = f"{self._paths(inputs)} | {self._paths(also_needs)}"
        self._lines.append(f"build {targets}: {self._rules[command, depfile]} {needs}")
        self._lines += [f"  listed = lists/{unique_name('inputs', targets)}"] if lists else []
        self._lines.append("  description = " + " ".join(description.replace("$", "$$").split()))

    def watch(
        self,
        outputs: Sequence[Path],
        flags: Sequence[str],
        also_reads: Sequence[Path] = (),
        upstream: bool = False,
    ) -> None:
        """Has those outputs made again after the changes that ninja misses: see inputs.py."""
        search, named = self._places_in(tuple(flags))
        names = [self.name(output) for output in outputs]
        named = [*named, *map(self.name, also_reads)]
        self._watches[names[0]] = Watch(names, search, named, only_new_files=upstream)

    def _find_places_in(self, flags: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The folders that they search, and the other files that they name."""
        search, named = [], []
        words = [
            part for flag in flags for part in (flag.split(",") if "-W" in flag[:2] else [flag])
        ]
        for previous, word in pairwise(["", *words]):
            is_apart = (bare := _SEARCH_FLAG.fullmatch(previous)) and not bare[1]
            joined = _SEARCH_FLAG.fullmatch(word)
            if folder := word if is_apart else joined and joined[1]:
                # Some flags reach the step as they are, and others under the folder's other name.
                search += [folder, self.name(folder)]
            elif (path := _NAMED_FILE.fullmatch(word)) and os.path.isfile(path[1]):
                named.append(path[1])
        return list(dict.fromkeys(search)), named

    def run(self) -> None:
        for alias, folder in self._aliases.items():
            link = self._cache / alias
            if not link.is_symlink():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(folder)
        (self._cache / "lists").mkdir(exist_ok=True)
        write_if_changed(self._cache / "build.ninja", "\n".join(self._lines) + "\n")
        with watching(self._cache, list(self._watches.values())):
            self._run_ninja()

    def _run_ninja(self) -> None:
        progress = Progress(self._aliases)
        with subprocess.Popen(
            [toolchain.NINJA, "-j", str(len(os.sched_getaffinity(0)))],
            cwd=self._cache,
            env=toolchain.environment() | {"NINJA_STATUS": f"{STATUS}[%f/%t] "},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            preexec_fn=dying_with_us(),
        ) as ninja:
            try:
                for line in ninja.stdout or ():
                    progress.take(line.rstrip("\n"))
            except BaseException:
                ninja.terminate()
                ninja.wait()
                raise
            finally:
                progress.erase_status()
        if ninja.returncode:
            raise progress.failure()

    def _paths(self, paths: Sequence[Path]) -> str:
        names = [self.name(path) for path in paths]
        for name in names:
            if re.search(r"[|\n\r]", name):
                raise JanusError(f"cannot build {name!r}: a file's name holds | or a line break")
        return " ".join(re.sub(r"[$ :]", r"$\g<0>", name) for name in names)
