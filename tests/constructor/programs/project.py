"""The creator's system, with a plugin that `janus link` has made."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from tests.support import run_janus
from tests.support.specs import variant

HERE = Path(__file__).parent
SPEC = HERE / "programs.toml"


@cache
def _workspace():
    return tempfile.TemporaryDirectory(prefix="janus-plugin-")


@cache
def plugin_file():
    file = Path(_workspace().name) / "plugin.elf"
    done = run_janus("link", SPEC, "plugin", HERE / "plugin", "-o", file)
    assert (done.returncode, done.stdout) == (0, f"{file}\n"), done.stderr
    return file


@cache
def _maker():
    folder = Path(_workspace().name) / "maker"
    shutil.copytree(HERE / "maker", folder)
    shutil.copy(HERE / "sound.h", folder.parent)
    (folder / "file.s").write_text(
        ".section .rodata\n.global plugin_file, plugin_file_end\n"
        f'plugin_file: .incbin "{plugin_file()}"\nplugin_file_end:\n'
    )
    return folder


def write_spec(folder, changes=None):
    return variant(SPEC, folder, {'"./maker"': f'"{_maker()}"', **(changes or {})})
