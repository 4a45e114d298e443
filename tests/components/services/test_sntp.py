"""SNTP: its checks of a reply on the host, and a booted client of made-up servers and of chrony."""

import calendar
import random
import socket
import struct
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.components.services import stock
from tests.support import booted, run_host_c, variant

HERE = Path(__file__).parent
GOOD, NO_REPLY, USELESS, SLOW_DOWN, GO_AWAY = range(5)
SECOND = 10**9
ERA_1 = 2**32 - 2208988800  # in February 2036
YEAR_2041 = 2240611200
NONCE = bytes(range(1, 9))


def stamp(date):
    return struct.pack("!Q", round((date + 2208988800) * 2**32) % 2**64)


def reply(origin=NONCE, date=YEAR_2041, held=0, first=0x24, stratum=2, code=b"GPS\0", root=0):
    head = struct.pack("!4BII4s", first, stratum, 0, 0, 0, root << 16, code)
    return head + stamp(date - 9) + origin + stamp(date - held) + stamp(date)


def read_replies(packets, round_trip=SECOND):
    nonce = int.from_bytes(NONCE, "little")
    output = run_host_c(
        [HERE / "host/read_replies.c", "components/sntp/packet.c"],
        stdin="".join(f"{each.hex()} {nonce} {round_trip}\n" for each in packets),
    )
    return [tuple(map(int, line.split())) for line in output.splitlines()]


def test_each_check_of_a_reply():
    cases = {
        reply(): GOOD,
        reply(first=0x1C): GOOD,  # version 3
        reply(first=0x64): GOOD,  # a leap second is coming
        reply() + bytes(20): GOOD,
        reply()[:47]: NO_REPLY,
        reply(origin=bytes(8)): NO_REPLY,
        reply(origin=bytes(8), stratum=0, code=b"DENY"): NO_REPLY,
        reply(first=0x25): NO_REPLY,  # a broadcast
        reply(first=0x04): NO_REPLY,
        reply(first=0x2C): NO_REPLY,
        reply(first=0xE4): USELESS,
        reply(stratum=16): USELESS,
        reply(root=16): USELESS,
        reply(stratum=0, code=b"INIT"): USELESS,
        reply(date=ERA_1): USELESS,  # all zeros
        reply(date=-5): USELESS,
        reply(held=3): USELESS,
        reply(held=-3): USELESS,
        reply(first=0xE4, stratum=0, code=b"RATE"): SLOW_DOWN,
        reply(stratum=0, code=b"DENY"): GO_AWAY,
        reply(stratum=0, code=b"RSTR"): GO_AWAY,
    }
    assert [verdict for verdict, *_ in read_replies(cases)] == list(cases.values())


def test_dates_on_both_sides_of_2036_with_half_the_delay():
    dates = [1700000000.5, ERA_1 - 0.25, ERA_1 + 0.25, YEAR_2041, 4200000000]
    assert read_replies(reply(date=date, held=0.5) for date in dates) == [
        (GOOD, int(date * 4) * SECOND // 4 + SECOND // 4, SECOND // 4) for date in dates
    ]


def test_no_damage_gives_a_date_outside_the_eras():
    dice = random.Random(1)
    packets = [bytearray(reply()) for _ in range(5000)]
    for packet in packets:
        for _ in range(dice.randrange(1, 6)):
            packet[dice.randrange(48)] = dice.randrange(256)
    dates = [date for verdict, date, _ in read_replies(packets) if verdict == GOOD]
    assert 100 < len(dates) < 4000
    assert all(0 <= date < (ERA_1 + 2**31 + 1) * SECOND for date in dates)


@contextmanager
def server(answer):
    """`answer` gives the replies for an origin and the count of earlier requests."""
    times = []

    def serve():
        with suppress(OSError):
            while (request := listener.recvfrom(100))[1]:
                times.append(time.monotonic())
                for packet in answer(request[0][40:], len(times) - 1):
                    listener.sendto(packet, request[1])

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], times
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RD)


def client_of(folder, *ports, **options):
    servers = ", ".join(f'"10.0.2.2:{port}"' for port in ports)
    return booted(variant(HERE / "sntp.toml", folder, {'"sleeper:123"': servers}), **options)


def test_bad_servers_are_passed_over_and_a_sleeper_follows_the_date(tmp_path):
    answers = {
        "it denies access": lambda origin, _: [reply(origin, stratum=0, code=b"DENY")],
        "it wants to be asked less": lambda origin, _: [reply(origin, stratum=0, code=b"RATE")],
        "it does not know the time": lambda origin, _: [reply(origin, first=0xE4)],
        "good": lambda origin, _: [reply(date=YEAR_2041 + 10**8), b"", reply(origin)],
    }
    with ExitStack() as stack:
        ports = {cause: stack.enter_context(server(each))[0] for cause, each in answers.items()}
        system = stack.enter_context(client_of(tmp_path, *ports.values()))
        assert 0 <= int(system.wait_for(r"woke at (\d+)")[1]) - YEAR_2041 < 60
        system.wait_for(rf"it is 2041-01-01 00:00:\d\d UTC by 10.0.2.2:{ports.pop('good')};")
        for cause, port in ports.items():
            assert f"no time from 10.0.2.2:{port}: {cause}" in system.console


def test_chrony_corrects_a_machine_that_believes_in_2001(tmp_path):
    wrong_date = {"extra_arguments": ["-rtc", "base=2001-01-01"], "mpk": False}
    before = time.time()
    with stock.chronyd(tmp_path) as port, client_of(tmp_path, port, **wrong_date) as system:
        said = system.wait_for(r"it is (.*) UTC by .*moved by \+(\d+)")
    assert before - 2 < calendar.timegm(time.strptime(said[1], "%Y-%m-%d %H:%M:%S")) < time.time()
    assert int(said[2]) > 10**8


@pytest.mark.long
def test_it_says_that_nobody_answers_and_goes_on_asking_but_not_those_who_deny(tmp_path):
    def late(origin, earlier):
        return [reply(origin, YEAR_2041 + 86400 * earlier)] * (earlier > 0)

    with (
        server(lambda origin, _: [reply(origin, stratum=0, code=b"DENY")]) as (denier, denials),
        server(late) as (port, times),
        client_of(tmp_path, denier, port) as system,
    ):
        system.wait_for(r"does not answer\n.*no server gives the time")
        system.wait_for("it is 2041-01-02")
        system.wait_for("it is 2041-01-03")
    assert len(denials) == 1
    assert len(times) == 3
    assert min(times[1] - times[0], times[2] - times[1]) > 14.5
