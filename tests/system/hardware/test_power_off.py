"""The writes that switch a machine off, as QEMU's chipsets see them."""

import re

import pytest

from tests.support import build
from tests.system.hardware.machines import PROBE, started

WAKE_STATUS, BUTTON_STATUS, SLEEP = 1 << 15, 1 << 8, 1 << 13
WRITE = r"addr (\w+) value (\w+) size \d name 'acpi-(evt|cnt|gpe0)'"


@pytest.mark.parametrize(("chipset", "general_bytes"), [("pc", 2), ("q35", 8)])
def test_events_are_cleared_and_the_type_is_written_before_the_enable_bit(
    tmp_path, chipset, general_bytes
):
    (tmp_path / "image").symlink_to(build(PROBE).image)
    arguments = f"-M {chipset} -kernel image -trace memory_region_ops_write -D trace"
    with started(tmp_path, arguments) as machine:
        machine.wait_for("ended with status 0")
        machine.wait_for_power_off()
    found = re.findall(WRITE, (tmp_path / "trace").read_text())
    writes = [(name, int(port, 16), int(value, 16)) for port, value, name in found]

    general = [value for name, _, value in sorted(writes) if name == "gpe0"]
    assert general == [0xFF] * general_bytes + [0] * general_bytes
    cleared, typed, cleared_again, enabled = writes[-4:]
    assert cleared == cleared_again and cleared[0] == "evt"
    assert cleared[2] & WAKE_STATUS and cleared[2] & BUTTON_STATUS
    assert typed[0] == "cnt" and not typed[2] & SLEEP
    assert enabled == (*typed[:2], typed[2] | SLEEP)
