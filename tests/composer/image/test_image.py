"""Reads a built image back, and holds it against the spec and the linked files."""

import pytest
from elftools.elf.elffile import ELFFile

from composer.host.layout import system_layout
from composer.image.assemble import build_image
from tests.composer.projects import entry, write_project
from tests.support import run_system

SPEC = (
    '[system]\npublish = ["8080:80"]\n'
    + entry("client", "./client", 'deps = ["server"]', "count = 2", "ports = [80]")
    + entry("server", "./server", 'grants = ["nic"]', 'params = {a = "b c"}', "memory = 5000000")
    + entry("app", "./app", "priority = 7", 'stack = "20K"', "threads = 3", 'grants = ["counters"]')
)
APP = "__thread long local = 1; char zeros[1 << 20]; int main(void) { return zeros[local++]; }"


class Image:
    def __init__(self, built):
        self.built = built
        self.layout = system_layout()
        whole = built.image.read_bytes()
        magic = self.layout["PAYLOAD_MAGIC"].to_bytes(4, "little")
        start = next(at for at in range(0, len(whole), 4096) if whole.startswith(magic, at))
        self.payload = whole[start:]
        self.header = self.read("payload", 0)
        self.plan = self.read("plan", self.header["plan"])
        records = self.array(
            "plan_component", self.plan["components"], self.plan["component_count"]
        )
        self.components = {self.string(each["name"]): self.whole(each) for each in records}

    def whole(self, place):
        """With its template's fields, and its program's shape."""
        template = self.read("plan_template", place["template"])
        bound = self.read("bound_program", template["program"]) | {"at": template["program"]}
        return template | place | {"program": bound["shape"], "bound": bound}

    def word(self, at, index):
        return int.from_bytes(self.payload[at + 4 * index :][:4], "little")

    def read(self, structure, at):
        return {
            name: self.read(
                "id_counts" if name in ("ids", "table_bytes") else "program", at + offset
            )
            if size > 8
            else int.from_bytes(self.payload[at + offset :][:size], "little")
            for name, (offset, size) in self.layout.fields[structure].items()
        }

    def array(self, structure, at, count):
        return [self.read(structure, at + i * self.layout.sizes[structure]) for i in range(count)]

    def string(self, at):
        return self.payload[at : self.payload.index(0, at)].decode()

    def symbols(self, name):
        with self.built.programs[name].open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            return {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    return Image(build_image(write_project(folder, SPEC, {"app/main.c": APP})))


def test_the_plan_says_what_the_spec_says(image):
    layout, components = image.layout, image.components
    assert list(components) == ["constructor", "sched", "server", "client-0", "client-1", "app"]
    places = [(each["space"], each["key"]) for each in components.values()]
    assert places == [(0, 2), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)]
    spaces = image.array("plan_space", image.plan["spaces"], image.plan["space_count"])
    assert [each["parent"] for each in spaces] == [layout["NO_PARENT"]] * 2
    app, server = components["app"], components["server"]
    assert (app["priority"], app["stack_pages"], app["thread_limit"]) == (7, 5, 3)
    usual = layout["PLAN_STARTS_AT_BOOT"] | layout["PLAN_IS_SCANNED"]
    assert app["flags"] == usual | layout["PLAN_GRANTS_COUNTERS"]
    assert server["flags"] == usual | layout["PLAN_SERVES"] | layout["PLAN_GRANTS_NIC"]
    assert (app["bound"]["has_main"], server["bound"]["has_main"]) == (1, 0)
    assert components["client-0"]["template"] == components["client-1"]["template"]
    assert components["sched"]["flags"] == usual | layout["PLAN_SERVES"]
    assert server["memory_pages"] == 1221
    params = image.payload[server["params"] :][: server["params_bytes"]]
    assert params == b"a=b c\0janus.ports=80:4,81:5=80\0"
    assert (image.built.has_nic, image.built.publish) == (True, [(8080, 80)])
    pools = sum(each["memory_pages"] for each in components.values()) >> 8
    assert pools + 48 < image.built.memory_mib < pools + 64


def test_programs_hold_their_segments_and_nothing_else(image):
    assert len(image.payload) == image.header["pages"] * 4096
    assert image.header["constructor"] == image.components["constructor"]["program"]
    assert image.components["client-0"]["program"] == image.components["client-1"]["program"]
    for name, component in image.components.items():
        program = component["program"]
        assert program["offset"] % 4096 == 0
        assert program["start"] == image.symbols(name)["janus_start"]
        at = 0
        with image.built.programs[name].open("rb") as file:
            segments = ELFFile(file).iter_segments("PT_LOAD")
            for part, segment in zip(("text", "rodata", "data"), segments, strict=True):
                size = program[f"{part}_pages"] * 4096
                expected = (bytes(segment["p_vaddr"] - at) + segment.data()).ljust(size, b"\0")
                assert image.payload[program["offset"] + at :][:size] == expected
                at += size
        assert (
            0 <= at + program["bss_pages"] * 4096 - segment["p_vaddr"] - segment["p_memsz"] < 4096
        )


def test_only_programs_with_thread_local_data_pay_for_it(image):
    app, client = (image.components[name]["program"] for name in ("app", "client-0"))
    assert (app["tls_bytes"], app["features"]) == (16, image.layout["USES_FS"])
    assert (client["tls_bytes"], client["features"]) == (0, 0)


def test_links_join_the_imports_in_use_to_their_exports(image):
    client, server = image.components["client-1"], image.components["server"]
    bound, symbols = client["bound"], image.symbols("client-1")
    links = image.array("plan_link", client["links"], client["link_count"])
    imports = image.array("bound_import", bound["at"] + bound["imports"], bound["import_count"])
    assert {each["offset"] for each in imports} == {
        at for name, at in symbols.items() if name.startswith("janus_import_")
    }
    for slot, each in enumerate(imports, image.layout["SLOT_FIRST_IMPORT"]):
        assert image.word(bound["at"] + bound["slots"], each["link"]) == slot
    (used,) = (each for each in imports if links[each["link"]]["server"] > 2)
    link = links[used["link"]]
    assert (used["offset"], link["server"], link["is_held"]) == (
        symbols["janus_import_adder_add"],
        3,
        1,
    )
    exports = server["bound"]["at"] + server["bound"]["exports"]
    assert (
        image.word(exports, link["function"]) == image.symbols("server")["janus_export_adder_add"]
    )


def test_replicas_beyond_the_keys_boot_and_call_their_server(tmp_path, mpk):
    clients = entry("client", "./client", 'deps = ["server"]', "count = 20", 'memory = "1M"')
    result = run_system(write_project(tmp_path, entry("server", "./server") + clients), mpk=mpk)
    assert result.status == 0
