"""The constructor's device interface: its grant, its bounds, and a driver's fault."""

import errno
import re
from dataclasses import replace

from composer.build import links
from composer.plan import calls
from composer.run.qemu.network import nic_device
from tests.constructor.specs import entry, read_spec, write_spec
from tests.support import build, run_system


def refusals(console):
    return [-int(word) for word in re.search(r"refused: (.*)", console)[1].split()]


def test_bounds_hold_and_a_fault_stops_dma(mpk, tmp_path):
    spec = write_spec(read_spec("driver.toml"), tmp_path)
    nic = nic_device("virtio").replace("disable-legacy=on", "disable-legacy=off")
    result = run_system(spec, mpk=mpk, raw_frames=True, nic=nic, icount=True, timeout=20)
    assert result.status == 0
    assert re.findall(r"fault: (\w+)", result.console) == ["abort"]


def test_a_machine_without_a_nic_says_so(tmp_path):
    spec = write_spec(read_spec("driver.toml"), tmp_path)
    result = run_system(spec, built=replace(build(spec), has_nic=False), icount=True)
    assert refusals(result.console) == [errno.ENODEV] * 10


def test_the_constructor_checks_the_grant_too(tmp_path, monkeypatch):
    """The composer would refuse this system, so it is made to link it anyway."""
    sound = calls.servers_of
    for module in (calls, links):
        monkeypatch.setattr(
            module,
            "servers_of",
            lambda *each: (
                ["constructor"]
                if each[2] == "device" and each[1].name == "driver"
                else sound(*each)
            ),
        )
    spec = read_spec("driver.toml")
    del entry(spec, "driver")["grants"]
    result = run_system(write_spec(spec, tmp_path), icount=True)
    assert refusals(result.console) == [errno.EPERM] * 10
