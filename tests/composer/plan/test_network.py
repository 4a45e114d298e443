"""What `ports` and `connect` may say, and what the NIC manager and the tenants are told."""

import random
from ipaddress import ip_address, ip_network

import pytest

from composer.plan.names import name_files
from composer.plan.network_rules import manager_params
from composer.plan.system import read_system
from tests.composer.projects import entry, refusal, write_project

NIC = entry("nicmgr", "nicmgr", 'grants = ["nic"]')


def tenant(name, *lines):
    return entry(name, "./app", 'deps = ["nicmgr"]', *lines)


def calling(*destinations):
    return tenant("app", f"connect = {list(destinations)}")


BAD = {
    "host name": (calling("example.org:443"), ':9: cannot connect to "example.org:443": a host n'),
    "localhost": (calling("localhost:80"), "the host's is 10.0.2.2"),
    "connect without deps": (entry("app", "./app", 'connect = ["dns"]'), 'give it deps = ["nicm'),
    "memcached itself": (calling("m") + entry("m", "memcached"), "name a memcached-tenant"),
    "misspelled": (calling("cahce") + tenant("cache"), 'did you mean "cache"?'),
    "off the network": (calling("plain") + entry("plain"), '"plain" is not on the network'),
    "machine's port": (calling("w:8080") + tenant("w", 'ports = ["8080:80"]'), 'write "w:80"'),
    "URL": (calling("http://192.0.2.1/"), 'write it like "192.0.2.7:5432"'),
    "empty": (calling(""), "write it like"),
    "no address": (calling("192.0.2.256"), "that is no address or prefix"),
    "long prefix": (calling("192.0.2.0/33"), "that is no address or prefix"),
    "port 0": (calling("192.0.2.1:0"), "the port must be from 1 to 65535"),
    "huge port": (calling("192.0.2.1:" + "9" * 5000), "the port must be from 1 to 65535"),
    "host bits": (calling("192.0.2.1/24"), 'write "192.0.2.0/24" for the prefix'),
    "loopback": (calling("127.0.0.1:5432"), "the host's is 10.0.2.2"),
    "zeros": (calling("0.0.0.0"), 'all of IPv4 is "0.0.0.0/0"'),
    "broadcast": (calling("255.255.255.255"), "reserved"),
    "tenants' addresses": (calling("240.0.0.0/16"), "write a component's name"),
    "mapped": (calling("::ffff:10.0.2.2"), "IPv4 is written as IPv4"),
    "QEMU's subnet": (calling("10.0.2.0/24"), 'name each address, as in "10.0.2.2"'),
    "too many": (calling(*(f"192.0.2.1:{n}" for n in range(1, 258))), "can list 256 destinations"),
    "mapping": (tenant("app", 'ports = ["80:"]'), ':9: "80:" in "ports" must be the machine\'s'),
    "inner port 0": (tenant("app", 'ports = ["80:0"]'), "each from 1 to 65535"),
    "inner port twice": (tenant("app", 'ports = ["81:80", 80]'), "port 80 is given twice"),
    "fraction": (tenant("app", "ports = [8.5]"), "not a fraction"),
    "clash": (
        tenant("a", 'ports = ["80:1"]') + tenant("b", 'ports = ["80:2"]'),
        'port 80 is already granted to "a"',
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_entries_are_refused_in_words(tmp_path, case):
    spec, words = BAD[case]
    assert words in refusal(write_project(tmp_path, NIC + spec))


def test_connect_needs_a_manager(tmp_path):
    spec = entry("app", "./app", 'connect = ["dns"]')
    assert '"connect" needs a component with grants' in refusal(write_project(tmp_path, spec))


def planned(tmp_path, spec):
    return read_system(write_project(tmp_path, NIC + spec))


def test_the_manager_is_told_ports_and_rules(tmp_path):
    spec = calling("cache:6379", "cache-1", "dns", "10.0.2.2:5432", "[2001:db8::/112]:443")
    spec += tenant("cache", "count = 2") + tenant("web", "count = 2", 'ports = ["8080:80", 90]')
    assert dict(manager_params(planned(tmp_path, spec + tenant("idle")))) == {
        "janus.ports": "8080:7=80,90:7,8081:8=80,91:8=90",
        "janus.connect": "4-4=240.0.0.5-240.0.0.6/6379,240.0.0.6-240.0.0.6/0,"
        "240.1.0.53-240.1.0.53/53,10.0.2.2-10.0.2.2/5432,2001:db8::-2001:db8::ffff/443;5-6=",
    }


@pytest.mark.parametrize("prefix", ["0.0.0.0/0", "10.0.0.0/8", "10.0.2.0/23", "::/0", "f000::/4"])
def test_a_prefix_covers_all_but_the_hosts_loopback_and_what_is_reserved(tmp_path, prefix):
    rules = dict(manager_params(planned(tmp_path, calling(prefix))))["janus.connect"]
    spans = [[*map(ip_address, rule[:-2].split("-"))] for rule in rules[4:].split(",")]
    holes = "10.0.2.0/24 0.0.0.0/8 127.0.0.0/8 224.0.0.0/3 ::/64 fec0::/64 fe80::/10 ff00::/8"
    holes += " 198.18.0.0/15"
    network, holes = ip_network(prefix), [*map(ip_network, holes.split())]
    edges = [int(each[end]) + step for each in holes for end in (0, -1) for step in (-1, 0, 1)]
    drawn = random.Random(1)
    inside = [int(network[0]) + drawn.randrange(network.num_addresses) for _ in range(100)]
    for number in (n for n in edges + inside if 0 <= n < 2**network.max_prefixlen):
        address = type(network[0])(number)
        wanted = address in network and not any(address in hole for hole in holes)
        assert any(low <= address <= high for low, high in spans) == wanted, address


def test_a_component_knows_only_the_names_that_it_may_call(tmp_path):
    spec = calling("cache:6379", "db", "dns") + tenant("cache", "count = 2") + tenant("db")
    system = planned(tmp_path, spec)
    assert name_files(system, system.components["app"]) == {
        "/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n127.0.0.1 app\n"
        "240.0.0.5 cache-0 cache\n240.0.0.6 cache-1 cache\n240.0.0.7 db\n",
        "/etc/resolv.conf": "nameserver 240.1.0.53\n",
    }
    for replica in ("cache-0", "cache-1"):
        assert name_files(system, system.components[replica]) == {
            "/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
            "/etc/resolv.conf": "nameserver 240.1.0.53\noptions timeout:0\n",
        }


def test_ports_without_the_manager_in_deps_open_with_a_note(tmp_path):
    spec = write_project(tmp_path, NIC + entry("app", "./app", "ports = [80]"))
    (note,) = read_system(spec).notes
    assert ':8: note: "ports" needs the network: give it deps = ["nicmgr"]' in note
