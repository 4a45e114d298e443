"""The gates' page as the kernel was built with it, and copies with one instruction removed."""

from dataclasses import dataclass
from functools import cache

from elftools.elf.elffile import ELFFile
from iced_x86 import Decoder, Instruction, Mnemonic

from composer.host.layout import read_layout
from tests.support import ROOT, build

SPEC = ROOT / "tests/gates/stage.toml"
HEADERS = [
    "gates/state.h",
    "kernel/abi/errors.h",
    "kernel/abi/events.h",
    "kernel/abi/layout.h",
    "kernel/abi/syscall.h",
    "kernel/x86/layout.h",
    "tests/gates/puppet/script.h",
]
CHECK_PREFIX = "..@check_"
NOP = b"\x90"

ABI = read_layout(HEADERS, [ROOT])
GATES = ABI["GATES_ADDRESS"]


def read_symbols(path):
    with path.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        return {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}


@dataclass(frozen=True)
class GateCode:
    page: bytes
    labels: dict[str, int]  # where they are mapped, as are all addresses here
    instructions: list[Instruction]  # without the padding

    @property
    def used_bytes(self):
        header = range(GATES, self.instructions[0].ip)
        return [*header, *(at for each in self.instructions for at in range(each.ip, each.next_ip))]

    @property
    def checks(self):
        return {
            label.removeprefix(CHECK_PREFIX): self.first_from(address)
            for label, address in self.labels.items()
            if label.startswith(CHECK_PREFIX)
        }

    def all(self, *mnemonics):
        return [each for each in self.instructions if each.mnemonic in mnemonics]

    def first_from(self, address):
        return next(each for each in self.instructions if each.ip >= address)

    def decode(self, address):
        return Decoder(64, self.page[address - GATES :], ip=address).decode()

    def before(self, address, mnemonic):
        return [each for each in self.all(mnemonic) if each.ip < address][-1].ip

    def name(self, address):
        labels = {at: label for label, at in self.labels.items() if CHECK_PREFIX not in label}
        start = max(at for at in labels if at <= address)
        return f"{labels[start]}+{address - start:#x}"

    def without(self, instruction):
        start = instruction.ip - GATES
        return self.page[:start] + NOP * instruction.len + self.page[start + instruction.len :]


@cache
def gate_code():
    kernel = build(SPEC).kernel
    with kernel.open("rb") as file:
        page = ELFFile(file).get_section_by_name(".gates").data()
    symbols = read_symbols(kernel)
    start = symbols["gates_page"]
    labels = {
        name: GATES + at - start for name, at in symbols.items() if 0 < at - start < len(page)
    }
    header = ABI.sizes["gates_header"]
    decoded = Decoder(64, page[header:], ip=GATES + header)
    instructions = [each for each in decoded if each.mnemonic != Mnemonic.INT3]
    return GateCode(page, {"gates_page": GATES, **labels}, instructions)
