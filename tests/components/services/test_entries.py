"""What the composer makes of the services' entries, and that strangers get none of their rights."""

import pytest

from composer.errors import JanusError
from composer.plan.calls import permitted_links
from composer.plan.system import read_system

NIC = '[[components]]\nname = "nicmgr"\nimg = "nicmgr"\ngrants = ["nic"]\n'
SNTP = 'img = "sntp"\ngrants = ["clock"]\n'
SYSLOG = 'img = "syslog"\ngrants = ["console"]\n'
METRICS = 'img = "metrics"\ngrants = ["status"]\n'
ONE = 'connect = ["192.0.2.7"]\n'


def system_with(folder, keys):
    spec = folder / "system.toml"
    spec.write_text(f'{NIC}[[components]]\nname = "it"\ndeps = ["nicmgr"]\n{keys}')
    return read_system(spec)


@pytest.mark.parametrize(
    ("keys", "servers"),
    [
        (
            'connect = ["dns", "10.1.0.0/16", "192.0.2.7", "it:99", "[2001:db8::1]:5"]',
            "192.0.2.7,it:99,[2001:db8::1]:5",
        ),
        (ONE + 'params = {server = "a.example, b.example:5"}', "a.example,b.example:5"),
    ],
)
def test_the_servers_follow_from_connect_or_the_param(tmp_path, keys, servers):
    assert system_with(tmp_path, SNTP + keys).components["it"].params == {"server": servers}


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('img = "sntp"\n' + ONE, r'sntp needs grants = \["clock"\]'),
        (SNTP, "sntp needs a server"),
        (SNTP + 'connect = ["0.0.0.0/0:123"]', "sntp needs a server"),
        (SNTP + 'params = {server = "a.example"}', "sntp needs a server that it may reach"),
        (SNTP + ONE + 'params = {server = "a:0"}', 'must be "HOST" or "HOST:PORT"'),
        (SNTP + ONE + 'params = {server = ""}', 'must be "HOST" or "HOST:PORT"'),
        (SNTP + ONE + "params = {interval = 14}", "from 15 to"),
        (SYSLOG + 'connect = ["192.0.2.7", "192.0.2.8"]', "one server, not 2"),
        (SYSLOG + ONE + 'params = {protocol = "tls"}', '"udp" or "tcp"'),
        (SYSLOG + ONE + 'params = {hostname = "a b"}', "no space"),
        (SYSLOG + ONE + 'params = {host = "a"}', 'no param "host"'),
        (METRICS, "metrics needs one port"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(tmp_path, keys, problem):
    with pytest.raises(JanusError, match=rf"system.toml:\d+: .*{problem}"):
        system_with(tmp_path, keys)


@pytest.mark.parametrize("grants", ['["status"]', '["clock", "console", "control"]'])
def test_only_the_grant_gives_a_capability_to_the_nic_managers_counters(tmp_path, grants):
    system = system_with(tmp_path, f'img = "hello"\ngrants = {grants}')
    symbols = {link.symbol for link in permitted_links(system, system.components["it"])["nicmgr"]}
    assert ("nic_status_tenant" in symbols) == ("status" in grants)
