"""composer-specs/dense.toml: 1,000 tenants in 1 GiB."""

import socket
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from composer.build.program import read_program
from composer.plan.system import read_system
from tests.components.memcached.support.client import (
    PORT,
    Datagrams,
    Stream,
    get_reply,
    set_request,
)
from tests.components.memcached.support.long_gets import all_get, leave_unread
from tests.components.tenants.crowd import LARGEST_VALUE, all_read, at_once, store
from tests.support import ROOT, booted, build, variant

SPEC = "composer-specs/dense.toml"
TENANTS = 1000
GIB_IN_MIB = 1024
CENSUS_PORT = 9
PAGE_BYTES = 4096
BOOT_SECONDS = 300


class Box:
    def __init__(self, system, tenants):
        self.system = system
        self.ports = [system.ports[PORT + number] for number in range(tenants)]
        self._reports = 0

    def census(self):
        """Calls through the kernel since the last census, and bytes that nobody has."""
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.sendto(b"?", ("127.0.0.1", self.system.ports[CENSUS_PORT]))
        self._reports += 1
        report = self.system.wait_for(r"\] calls=(\d+) free=(\d+)", count=self._reports)
        return int(report[1]), int(report[2])

    def store_by_udp(self):
        for number, port in enumerate(self.ports):
            with Datagrams(port) as client:
                assert client.ask(set_request(*item(number))) == b"STORED\r\n"

    def fetch_by_udp(self):
        for number, port in enumerate(self.ports):
            key, value = item(number)
            with Datagrams(port) as client:
                assert client.ask(b"get %s\r\n" % key) == get_reply(key, value)

    def fetch_by_tcp(self):
        for number, port in enumerate(self.ports):
            key, value = item(number)
            with Stream(port) as client:
                client.expect(b"get %s\r\n" % key, get_reply(key, value))


def item(number):
    return b"the-same-key", b"%d," % number * 20


@contextmanager
def box(folder, tenants=TENANTS, mpk=True, changes=()):
    """With exactly 1 GiB, whatever the composer would give it."""
    spec = variant(SPEC, folder, {f"count = {TENANTS}": f"count = {tenants}", **dict(changes)})
    census = (ROOT / "tests/system/dense/census.toml").read_text().rpartition("[[components]]")[2]
    census = census.replace('"./', f'"{ROOT}/tests/system/dense/')
    spec.write_text(f"{spec.read_text().replace('publish =', '#')}\n[[components]]{census}")
    built = replace(build(spec), memory_mib=GIB_IN_MIB)
    ports = [CENSUS_PORT, *range(PORT, PORT + tenants)]
    with booted(spec, built=built, mpk=mpk, publish=ports, timeout=BOOT_SECONDS) as system:
        system.wait_for(r"\[census\] waiting")
        system.wait_for(r"\] serving", count=tenants)
        yield Box(system, tenants)
        assert "fault" not in system.console


@pytest.fixture(scope="module")
def thousand(tmp_path_factory):
    with box(tmp_path_factory.mktemp("dense")) as booted_box:
        booted_box.store_by_udp()
        yield booted_box


def test_the_spec_asks_for_no_more_than_a_gib():
    assert build(SPEC).memory_mib <= GIB_IN_MIB


def test_every_tenant_answers_with_what_it_stored(thousand):
    thousand.fetch_by_udp()
    thousand.fetch_by_tcp()


def test_memcached_has_room_for_every_tenants_share(thousand):
    with Stream(thousand.ports[-1]) as client:
        assert int(client.stats()["limit_maxbytes"]) == (256 << 20) // TENANTS


def test_no_tenant_calls_through_the_kernel(thousand):
    def calls_in_a_round():
        thousand.fetch_by_udp()
        return thousand.census()[0]

    # The constructor is no gate away. A first request may take memory from it, and a tenant gives
    # back what earlier connections took, some time after they have closed.
    assert any(calls_in_a_round() == 0 for _ in range(20))


def test_a_tenant_takes_its_pool_and_data_and_no_copy_of_its_code(thousand, tmp_path, capsys):
    few, system = 100, read_system(ROOT / SPEC)
    with box(tmp_path, few) as small:
        each = (small.census()[1] - thousand.census()[1]) // (TENANTS - few)
    pages = read_program(build(SPEC).programs["tenant-0"]).pages
    own = system.components["tenant-0"].settings.memory
    own += (pages["data"] + pages["bss"]) * PAGE_BYTES
    with capsys.disabled():
        print(f"\na tenant takes {each / 1024:.0f} KiB of the machine's memory")
    assert own < each < own + pages["text"] * PAGE_BYTES / 2
    # The rest is for what the NIC manager and memcached hold for it, out of their own pools.
    assert each <= 448 << 10


@pytest.mark.parametrize(
    ("tenants", "readers", "size"),
    [(4, 16, 100_000), pytest.param(10, 16, LARGEST_VALUE, marks=pytest.mark.long)],
)
def test_several_tenants_serve_readers_of_large_values_at_once(thousand, tenants, readers, size):
    ports = thousand.ports[:: TENANTS // tenants]
    at_once(
        tenants, lambda number, _: all_read(ports[number], readers, *store(ports[number], size))
    )


@pytest.mark.long
def test_hundreds_of_careless_neighbours_fail_no_request(thousand):
    *careless, quiet = thousand.ports[:401]
    with ExitStack() as stack:
        for port in careless:
            leave_unread(stack, port, [12_000, 1000])
        for keys, clients in (2000, 1), (1000, 10), (100, 60):
            all_get(quiet, keys, clients)


@pytest.mark.long
def test_without_keys_every_tenant_answers_through_the_kernel(tmp_path):
    with box(tmp_path, mpk=False) as without_keys:
        without_keys.store_by_udp()
        without_keys.census()
        without_keys.fetch_by_udp()
        assert without_keys.census()[0] > 2 * TENANTS


@pytest.mark.long
def test_tenants_on_four_cores_all_answer(tmp_path):
    spread = {f"ports = [{PORT}]": f"ports = [{PORT}]\ncores = [0, 1, 2, 3]"}
    with box(tmp_path, changes=spread) as four_cores:
        four_cores.store_by_udp()
        four_cores.fetch_by_udp()
        four_cores.fetch_by_tcp()
