"""The steps that build the kernel, with the gates."""

from pathlib import Path

from composer.build.objects import WARNINGS, Compiler
from composer.host.toolchain import GCC, OBJCOPY, gcc_include
from composer.paths import SOURCE_ROOT
from composer.spec.source_files import find_sources

_FLAGS = (
    *("-std=gnu11", "-O2", "-g", *WARNINGS, "-ffreestanding", "-mcmodel=kernel"),
    *("-fno-pic", "-fno-pie", "-mno-red-zone", "-mgeneral-regs-only", "-fno-stack-protector"),
    *("-fcf-protection=none", "-fno-asynchronous-unwind-tables", "-fno-strict-aliasing", "-flto"),
    # The entry code has saved every register, so no function need save any for its caller.
    *(f"-fcall-used-{register}" for register in ("rbx", "r12", "r13", "r14", "r15")),
)
_LINK_FLAGS = (
    *("-nostdlib", "-static", "-no-pie", "-flto-partition=one"),
    "-Wl,-z,max-page-size=4096,-z,noexecstack,--build-id=none",
)


def add_kernel(compiler: Compiler) -> tuple[Path, Path]:
    """Returns the ELF file and the flat one."""
    sources = find_sources(SOURCE_ROOT / "kernel") + find_sources(SOURCE_ROOT / "gates", (".asm",))
    include = ["-nostdinc", "-isystem", str(gcc_include()), f"-I{SOURCE_ROOT}"]
    objects = compiler.compile(sources, [*_FLAGS, *include], "kernel")
    script = SOURCE_ROOT / "kernel/x86/kernel.ld"
    elf, flat = compiler.cache / "kernel/kernel.elf", compiler.cache / "kernel/kernel.bin"
    graph = compiler.graph
    link = graph.words([GCC, *_FLAGS, *_LINK_FLAGS, *compiler.prefix_maps, "-T", str(script)])
    graph.step("link the kernel", f"{link} $in -o $out", [elf], objects, [script])
    graph.step("flatten the kernel", f"{OBJCOPY} -O binary $in $out", [flat], [elf])
    return elf, flat
