"""The ELF reader and the constructor's checks of a program, on the host under sanitizers."""

import errno
import json
import re
import subprocess
from functools import cache

import pytest
from elftools.elf.elffile import ELFFile

from binscan.patterns import _FORBIDDEN
from composer.build.objects import OUR_INCLUDE
from composer.build.program import pack_shape, read_program
from composer.host.layout import read_layout
from composer.plan.system import read_system
from tests.constructor.programs.project import HERE, SPEC, plugin_file
from tests.support import ROOT, build, run_host_c

CHECKED = [
    ROOT / "lib/programs/elf_reader.c",
    ROOT / "constructor/state/text.c",
    *sorted((ROOT / "constructor/programs").glob("*.c")),
]
LAYOUT = read_layout(["janus/description.h", "janus/self.h"], OUR_INCLUDE)
PAGE = 4096
SENDER = 4 << LAYOUT["KEY_SHIFT"]


@cache
def small_file():
    """Without debugging data, which would take most of the fuzzer's time."""
    file = plugin_file().with_name("small.elf")
    subprocess.run(["strip", "--strip-debug", plugin_file(), "-o", file], check=True)
    return file


def ask(jobs, sources=CHECKED, template="plugin"):
    return run_host_c(
        [HERE / "host/admit.c", HERE / "host/machine.c", *sources],
        args=[build(SPEC).image, template, small_file()],
        stdin="".join(f"{job}\n" for job in jobs),
        timeout=1200,
    ).splitlines()


class Aims:
    """Changes to the plugin, as host/admit.c reads them."""

    def __init__(self):
        self.elf = ELFFile(small_file().open("rb"))
        self.described = json.loads(ask(["describe"])[0])
        self.names = [name for name, *_ in self.described["functions"]]
        self.pages = read_program(build(SPEC).programs["sample"]).pages
        self.text_end = self.pages["text"] * PAGE
        self.data = self.text_end + self.pages["rodata"] * PAGE
        self.data_end = self.data + self.pages["data"] * PAGE

    def field(self, name, value, structure="description", at=0, place="d"):
        offset, size = LAYOUT.fields[structure][name]
        return f"{place} {at + offset} {min(size, 8)} {value} "

    def shape(self, name, value):
        return self.field(name, value, "program", LAYOUT.fields["description"]["shape"][0])

    def part(self, number, name, value):
        return self.field(name, value, "described_part", number * LAYOUT.sizes["described_part"])

    def function(self, symbol, name, value):
        at = self.names.index(symbol) * LAYOUT.sizes["described_function"]
        return self.field(name, value, "described_function", at, "f")

    def rename(self, symbol, text):
        at = self.names.index(symbol) * LAYOUT.sizes["described_function"] + 8
        words = (text.encode() + bytes(8))[: len(text) + 1]
        return "".join(
            f"f {at + i} 8 {int.from_bytes(words[i : i + 8], 'little')} "
            for i in range(0, len(words), 8)
        )

    def segment(self, number, offset, value, size=8):
        return f"e {self.elf['e_phoff'] + 56 * number + offset} {size} {value} "

    def section(self, name, offset, value, size=8):
        at = self.elf["e_shoff"] + 64 * self.elf.get_section_index(name)
        return f"e {at + offset} {size} {value} "

    def within(self, name, offset, value, size=8):
        return f"e {self.elf.get_section_by_name(name)['sh_offset'] + offset} {size} {value} "

    def symbol(self, name, offset, value, size=8):
        symbols = self.elf.get_section_by_name(".symtab").iter_symbols()
        number = [each.name for each in symbols].index(name)
        return self.within(".symtab", 24 * number + offset, value, size)

    def code(self, offset, content):
        at = self.elf.get_segment(0)["p_offset"] + offset
        return f"e {at} {len(content) // 2} {int.from_bytes(bytes.fromhex(content), 'little')} "


@cache
def cases():
    """Each is a change, the errno value, and the words."""
    a, bad, big, link = Aims(), errno.ENOEXEC, errno.EFBIG, errno.ENOLINK
    tls = [each["p_type"] for each in a.elf.iter_segments()].index("PT_TLS")
    self_bytes = LAYOUT.sizes["janus_self"]
    entries = ("start", "serve", "serve_from_kernel", "call_kernel", "linux_entry")
    exports_end = a.elf.get_section_by_name(".janus.exports")["sh_size"]
    return [
        ("", 0, ""),
        ("n 0 0 0", bad, "it is no ELF file"),
        ("n 0 0 63", bad, "it is no ELF file"),
        ("e 0 1 0", bad, "it is no ELF file"),
        ("e 4 1 1", bad, "not for x86-64"),
        ("e 18 2 183", bad, "not for x86-64"),
        ("e 16 2 1", bad, "make it with `janus link`"),
        ("n 0 0 5000", bad, "cut short"),
        (a.segment(0, 8, 2**64 - 1), bad, "cut short"),
        (a.segment(3, 0, 3, 4), bad, "is it for Linux"),
        (a.segment(0, 4, 7, 4), bad, "not text at address 0"),
        (a.segment(0, 16, PAGE), bad, "not text at address 0"),
        (a.segment(2, 40, 8), bad, "not text at address 0"),
        (a.segment(2, 0, 2, 4), bad, "not text at address 0"),
        (a.segment(3, 0, 1, 4), bad, "not text at address 0"),
        (a.segment(1, 16, a.text_end - 8), bad, "share a page"),
        (a.segment(2, 40, 2**32), big, "4 GiB or more"),
        (a.segment(tls, 40, 2**32), big, "thread-local data"),
        (a.within(".rela.dyn", 8, 1), bad, "other than RELATIVE"),
        (a.within(".rela.dyn", 0, 16), bad, "relocation outside its data"),
        (a.within(".rela.dyn", 0, 2**40), bad, "relocation outside its data"),
        (a.section(".rela.dyn", 4, 9, 4), bad, "cannot apply"),
        (a.section(".symtab", 4, 1, 4), bad, "do not strip it"),
        (a.section(".symtab", 40, 999, 4), bad, "do not strip it"),
        (a.symbol("janus_serve", 0, 0, 4), bad, "lacks the runtime's symbol janus_serve$"),
        (a.symbol("janus_self", 8, 16), bad, "janus_self, lies outside its data"),
        (a.within(".janus.exports", exports_end - 1, 65, 1), bad, "has no end"),
        # What a sender can say without any file.
        (a.shape("rodata_pages", 63 << 8), big, "limit of 63 MiB"),
        (a.shape("text_pages", 2**32 - 1), big, "limit of 63 MiB"),
        (a.shape("bss_pages", 2**32 - 1), big, "limit of 3 GiB"),
        (a.shape("table_bytes", 2**32 - 1), big, "limit of 3 GiB"),
        # Its table of regions takes one more page.
        (a.shape("bss_pages", 251 - a.pages["data"]), big, "1008K and its stack 16K"),
        (a.shape("tls_bytes", 2049), big, "2049 bytes of thread-local data.* room for 2048"),
        (a.shape("tls_bytes", 2048), 0, ""),
        (a.shape("features", 8), bad, "unknown features 0x8"),
        (a.shape("offset", 2**31), 0, ""),
        *((a.shape(name, a.text_end), bad, "entry point .* outside its code") for name in entries),
        (a.shape("self", a.data - 1), bad, "janus_self lies outside"),
        (a.shape("self", a.data_end - self_bytes + 1), bad, "janus_self lies outside"),
        (a.shape("self", a.data_end - self_bytes), 0, ""),
        (a.part(0, "bytes", a.text_end + 1), bad, "segments lies outside its pages"),
        (a.part(1, "offset", a.text_end - 1), bad, "segments lies outside its pages"),
        (a.part(2, "offset", 2**32 - 1), bad, "segments lies outside its pages"),
        *(
            (a.part(1, "address", address) + a.part(1, "bytes", 16), errno.EFAULT, "sender's")
            for address in (0, SENDER - 16, SENDER + LAYOUT["KEY_BYTES"] - 8, SENDER)
        ),
        (a.field("functions", 2**64 - 8), errno.EFAULT, "sender's memory"),
        (a.field("export_count", 2**32 - 1), errno.EFAULT, "sender's memory"),
        (a.field("export_count", 1), link, r"does not serve plugin_\w+$"),
        (a.function("desk_get", "signature", 1), link, "a desk_get with other arguments"),
        (a.function("plugin_act", "signature", 1), link, "a plugin_act with other arguments"),
        (a.function("desk_get", "offset", a.data - 1), bad, "import desk_get lies outside"),
        (a.function("desk_get", "offset", a.data_end - 15), bad, "import desk_get lies outside"),
        (a.function("plugin_act", "offset", a.text_end), bad, "export plugin_act lies outside"),
        (a.function("plugin_act", "offset", 0), bad, "export plugin_act lies outside"),
        (
            a.rename("desk_get", "desk_ge"),
            link,
            "calls desk_ge, which the spec does not let plugin",
        ),
        (a.rename("desk_get", "device_next"), link, "calls device_next"),
        (a.rename("desk_get", "sched_admin_thread_add"), link, "calls sched_admin_thread_add"),
        (a.rename("plugin_act", "vault_open"), link, "serves vault_open"),
        (a.rename("desk_get", "desk\nget"), bad, "malformed"),
        (a.rename("plugin_act", "plugin\x1bact"), bad, "malformed"),
        (a.rename("desk_compute", "vault_open"), bad, "imports vault_open twice"),
        (
            a.rename("plugin_act", "plugin_version") + a.function("plugin_act", "signature", 0),
            bad,
            "exports plugin_version twice",
        ),
        (a.code(PAGE - 1, "0f01ef"), errno.EACCES, "wrpkru at 0xfff,"),
        (a.code(PAGE - 2, "0fae2f"), errno.EACCES, "xrstor at 0xffe,"),
        (a.code(1, "0faed8"), errno.EACCES, "wrgsbase at 0x1,"),
    ]


def check_cases(sources=CHECKED):
    answers = ask([f"load {change}" for change, *_ in cases()], sources)
    for (change, error, words), answer in zip(cases(), answers, strict=True):
        assert re.match(f"{error} .*{words}", answer), change


def check_scan(sources=CHECKED):
    patterns, missed = ask(["patterns", "offsets"], sources)
    everything = (b"\x0f" + rest.to_bytes(2, "big") for rest in range(1 << 16))
    assert patterns.split() == [each.hex() for each in everything if _FORBIDDEN.match(each)]
    assert missed == "0"


def test_each_flaw_is_refused_by_its_cause():
    check_cases()


def test_the_imports_of_sockets_may_stay_unbound():
    assert ask([f"load {Aims().rename('desk_get', 'nic_sockets_attach')}"])[0].startswith("0")


def test_the_scan_refuses_what_the_builds_does_at_every_offset():
    check_scan()


def test_the_reader_finds_what_the_composer_does():
    found, system = json.loads(ask(["describe"])[0]), read_system(SPEC)
    program = read_program(build(SPEC).programs["sample"])
    assert bytes.fromhex(found["shape"]) == pack_shape(system.layout, program, 0)
    signatures = {
        symbol: code
        for each in system.catalog.interfaces.values()
        for symbol, code in each.signatures.items()
    }
    count = found["import_count"]
    for ours, theirs in [
        (found["functions"][:count], program.imports),
        (found["functions"][count:], program.exports),
    ]:
        assert sorted(ours) == [[name, at, signatures[name]] for name, at in theirs.items()]


def check_race(sources=CHECKED):
    (answer,) = ask([f"race {Aims().elf.get_segment(0)['p_offset'] + 100}"], sources)
    too_late, refused = map(int, answer.split())
    assert too_late and refused


def test_a_sender_that_changes_its_code_meanwhile_gains_nothing():
    check_race()


@pytest.mark.parametrize(
    ("template", "rounds"),
    [
        ("plugin", 3000),
        pytest.param("plugin", 300_000, marks=pytest.mark.long),
        pytest.param("sample", 300_000, marks=pytest.mark.long),
    ],
)
def test_seeded_damage_is_refused_or_harmless(template, rounds):
    (answer,) = ask([f"fuzz {rounds} {rounds}"], template=template)
    outcomes = {int(each.partition(":")[0]) for each in answer.split()}
    assert outcomes >= {0, errno.ENOEXEC, errno.EFBIG, errno.ENOLINK, errno.EACCES, errno.EFAULT}
