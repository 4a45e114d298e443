import pytest

from composer import qemu
from tests.nic.simulator import simulated


@pytest.fixture
def manager():
    with simulated() as simulator:
        yield simulator


@pytest.fixture
def use_device(monkeypatch):
    """Call it to boot with another QEMU device in place of the usual NIC."""
    usual = qemu._command

    def use(device):
        def command(*arguments):
            return [device if "virtio-net-pci" in word else word for word in usual(*arguments)]

        monkeypatch.setattr(qemu, "_command", command)

    return use
