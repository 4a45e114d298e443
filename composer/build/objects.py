"""The steps that turn source files into objects and archives."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from composer.build import nasm
from composer.build.ninja import LISTED_INPUTS, Graph
from composer.files import unique_name, write_if_changed
from composer.host.toolchain import AR, GCC, NASM, gcc_identity
from composer.paths import PACKAGE, SOURCE_ROOT, cache_dir

OUR_INCLUDE = (SOURCE_ROOT, SOURCE_ROOT / "lib/include")
WARNINGS = ("-Wall", "-Wextra")
# The one macro of time that SOURCE_DATE_EPOCH leaves alone.
_NO_FILE_TIMES = ("-Wno-builtin-macro-redefined", '-D__TIMESTAMP__="Thu Jan  1 00:00:00 1970"')
_SPECS = PACKAGE / "build/assembler.specs"


class Compiler:
    def __init__(self) -> None:
        self.cache = cache_dir()
        self.graph = Graph(self.cache)
        self.commands: dict[Path, list[str]] = {}  # for the C files that are not upstream's
        self._upstream = f"{self.cache}/"
        # The checkout's and the cache's places must not show in the image. A link may compile too.
        self.prefix_maps = (
            f"-ffile-prefix-map={self.graph.name(SOURCE_ROOT)}/=",
            f"-fdebug-prefix-map={self.cache}=.".replace("\n", "?"),
        )
        self._forget_other_compilers()

    def compile(
        self, sources: Sequence[Path], flags: Sequence[str], group: str, own: Sequence[Path] = ()
    ) -> list[Path]:
        """Objects of .c, .s, .S and .asm files. A file is built once in each `group`.

        `own` lists a user's folders, whose places must not show in the image either.
        """
        prefixes = [
            *self.prefix_maps,
            *(flag for folder in own for flag in self._hide(folder)),
            *(_NO_FILE_TIMES if own else ()),
        ]
        gcc = f"{self.graph.words([GCC, *flags, *prefixes])} -c $in -o $out"
        folder = self.cache / "objects" / group
        objects, upstream = [], []
        for source in sources:
            output = folder / f"{unique_name(source.stem, source)}.o"
            objects.append(output)
            if source.suffix == ".asm":
                self._assemble(source, output)
                continue
            has_headers = source.suffix != ".s"
            is_upstream = str(source).startswith(self._upstream)
            is_users = not is_upstream and (own or not source.is_relative_to(SOURCE_ROOT))
            command = self._for_users_file(gcc, source, flags) if is_users else gcc
            command += " -MD -MF $out.d" if has_headers else ""
            description = f"compile {self._shown(source)}"
            self.graph.step(description, command, [output], [source], (), has_headers)
            if is_upstream:
                upstream.append(output)
                continue
            self.graph.watch([output], [*flags, f"-I{source.parent}"])
            if source.suffix == ".c":
                self.commands[source] = [GCC, *flags, "-c", str(source)]
        if upstream:
            self.graph.watch(upstream, flags, upstream=True)
        return objects

    def archive(self, objects: Sequence[Path], name: str) -> Path:
        output = self.cache / "libraries" / f"{name}.a"
        # Appending keeps members of the same name; D leaves out time stamps.
        command = f"rm -f $out && {AR} qcD $out {LISTED_INPUTS}"
        self.graph.step(f"archive {name}", command, [output], objects)
        return output

    def _forget_other_compilers(self) -> None:
        """Ninja does not notice an upgrade, or a link that leads to another compiler."""
        record, identity = self.cache / "compiler", gcc_identity()
        if record.exists() and record.read_bytes() != os.fsencode(identity):
            with suppress(FileNotFoundError):
                shutil.rmtree(self.cache / "objects")
        write_if_changed(record, os.fsencode(identity))

    def _hide(self, folder: Path) -> list[str]:
        """__FILE__ starts at the folder, while debuggers get its real place."""
        name = self.graph.name(folder)
        place = name if "=" in str(folder) or "\n" in str(folder) else folder
        return [f"-fmacro-prefix-map={name}/=./", f"-fdebug-prefix-map={name}/={place}/"]

    def _for_users_file(self, gcc: str, source: Path, flags: Sequence[str]) -> str:
        # prebuilt.py needs the declarations. With version 5 the linker's messages cite wrong files.
        more = "-g -gdwarf-4"
        if any(flag.startswith("-flto") for flag in flags):
            more += (
                " -ffat-lto-objects"  # or the assembler runs only in the link, and lists nothing
            )
        folder, specs = (self.graph.words([str(path)]) for path in (source.parent, _SPECS))
        return f"JANUS_FOLDER={folder} JANUS_OBJECT=$out {gcc} {more} -specs={specs}"

    def _assemble(self, source: Path, output: Path) -> None:
        search = [*OUR_INCLUDE, source.parent]
        generated = self.cache / "generated/nasm" / unique_name(source.parent.name, source.parent)
        # NASM 2.16 leaves %include files out of its dependency file, so they are listed here.
        included = nasm.prepare_includes(source, search, generated)
        flags = [
            "-f",
            "elf64",
            "-g",
            "-F",
            "dwarf",
            *(f"-I{each}" for each in [*search, generated]),
        ]
        command = f"{NASM} {self.graph.words(flags)} -MD $out.d -o $out $in"
        description = f"assemble {self._shown(source)}"
        self.graph.step(description, command, [output], [source], included, depfile=True)
        self.graph.watch([output], flags, included)

    def _shown(self, source: Path) -> str:
        text = str(source).removeprefix(f"{self.cache}/sources/")
        return text.removeprefix(f"{SOURCE_ROOT}/")
