"""Ranges of published ports."""

import resource

import pytest

from composer.errors import JanusError
from composer.plan.system import read_system
from composer.run.qemu import network
from composer.run.qemu.network import user_network
from composer.spec import forwards
from tests.composer.projects import entry, write_project


def test_ranges_and_single_ports_mix(tmp_path):
    spec = '[system]\npublish = ["8000-8002:80-82", "9:7"]\n' + entry(
        "a", "./app", 'grants=["nic"]'
    )
    published = read_system(write_project(tmp_path, spec)).publish
    assert published == [(8000, 80), (8001, 81), (8002, 82), (9, 7)]
    assert network.describe_forwards(published) == [
        "forwarding 127.0.0.1:8000-8002 to ports 80-82, TCP and UDP",
        "forwarding 127.0.0.1:9 to port 7, TCP and UDP",
    ]


def test_scattered_ports_get_few_remarks():
    lines = network.describe_forwards([(2 * port, 7) for port in range(1, 1001)])
    assert (len(lines), lines[-1]) == (9, "and 992 more")


def test_the_most_ports_fit_one_argument():
    assert len(user_network([(65535, 65535)] * network.MOST_LASTING_FORWARDS)) + 100 < 128 << 10


def test_too_low_a_limit_on_open_files_is_named(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (512, 512))
    with pytest.raises(JanusError, match="takes 1024 open files, and `ulimit -Hn` allows 512"):
        network.allow_descriptors(forwards.parse_forwards("1-1000:1-1000"))
