"""The simulator, as a DHCP client."""

from contextlib import contextmanager

from tests.components.nicmgr.support.dhcp_server import ACK, OFFER, Message, reply
from tests.components.nicmgr.support.packets import ADDRESS, GATEWAY
from tests.components.nicmgr.support.simulator import GRANTS, SECOND, anywhere, unconfigured

BOUND, UNBOUND = f"{ADDRESS}/24 {GATEWAY}", "0.0.0.0/32 0.0.0.0"


@contextmanager
def asking(connect=None):
    with unconfigured() as manager:
        assert manager.command("address", "dhcp") == manager.command("dns", "dhcp") == ""
        assert manager.command("connect", connect or anywhere(GRANTS)) == ""
        assert manager.command("grants", GRANTS) == ""
        manager.command("link")
        yield manager


def next_message(client):
    """Lets time pass until the client sends. Returns the second, and the message."""
    deadline = client.set_time(client.now)
    while not (frames := client.sent()):
        deadline = client.set_time(deadline)
    (sent,) = frames
    return client.now / SECOND, Message(sent)


def bind(client, **options):
    for kind in [OFFER, ACK]:
        client.arrive(reply(next_message(client)[1], kind, **options))
    assert len(client.sent()) == 1  # the announcement
