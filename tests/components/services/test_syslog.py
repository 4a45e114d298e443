"""Syslog: its messages on the host, and booted with rsyslog, a late server and one that stalls."""

import random
import re
import socket
import time
import unicodedata
from itertools import islice
from pathlib import Path

import pytest

from tests.components.services import stock
from tests.support import booted, run_host_c, variant

HERE = Path(__file__).parent
MARK = "\ufeff"
ENDING = {"3000": "100", ", stays = true": "", '"./sink"': '"./sink"\nstart = false'}
MESSAGE = re.compile(
    r'<(14|29)>1 \d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z \S+ (\S+) - - \[meta sequenceId="(\d+)"\] (.*)'
)


def join(pieces, hostname="box"):
    """Each message's priority, name, number and text. Every one must be UTF-8."""
    sources = ["components/syslog/lines.c", "components/syslog/message.c", "lib/service/service.c"]
    stdin = "".join(f"{who} {ends:d} {lost} {text.hex()}\n" for who, ends, lost, text in pieces)
    output = run_host_c([HERE / "host/join_lines.c", *sources], args=[hostname], stdin=stdin)
    messages = [bytes.fromhex(line) for line in output.split()]
    assert max(map(len, messages)) <= 1452
    return [MESSAGE.fullmatch(each.decode()).groups() for each in messages]


def test_interleaved_pieces_make_whole_lines_and_no_character_is_cut():
    dice = random.Random(1)
    texts = {who: "".join(dice.choices("a é€😀", k=dice.randrange(2000))) for who in range(40)}
    left, pieces = {who: text.encode() for who, text in texts.items()}, []
    while left:
        who, length = dice.choice(list(left)), dice.randrange(253)
        rest = left.pop(who)
        pieces.append((who, len(rest) <= length, 0, rest[:length]))
        left |= {who: rest[length:]} if len(rest) > length else {}
    joined = dict.fromkeys(texts, "")
    for priority, name, _, text in join(pieces, "h" * 255):
        assert (priority == "29") == (name == "janus")
        assert text.startswith(MARK) != text.isascii()
        joined[0 if name == "janus" else int(name)] += text.removeprefix(MARK)
    assert joined == texts


def test_any_bytes_become_text_on_one_line():
    dice = random.Random(2)
    odd = [b"\xe2\x80\xa8\xc2\x85\xed\xa0\x80\xf4\x90\x80\x80\xc0\x80\0"]
    pieces = [(1, True, 0, text) for text in odd + [dice.randbytes(252) for _ in range(500)]]
    texts = [text for *_, text in join(pieces)]
    assert len(texts) == len(pieces)
    assert set(texts[0]) == {MARK, "?"}
    assert {each for each in "".join(texts) if unicodedata.category(each) == "Cc"} == {"\t"}


def test_a_crowd_of_unfinished_lines_loses_nothing_and_numbers_show_a_gap():
    messages = join([*((who, False, 0, b"%d" % who) for who in range(1, 201)), (1, True, 7, b"x")])
    assert sorted(int(text) for *_, text in messages[:-1]) == list(range(1, 201))
    assert messages[-1][2:] == ("208", "x")


def sending_to(folder, port, changes):
    spec = variant(HERE / "syslog.toml", folder, {'["sink"]': f'["10.0.2.2:{port}"]', **changes})
    return booted(spec)


@pytest.mark.parametrize("protocol", ["udp", "tcp"])
def test_rsyslog_gets_every_line_from_boot_to_the_last_fault(protocol, tmp_path):
    changes = {'"tcp"': f'"{protocol}"', **ENDING}
    changes['["nic"]'] = '["nic"]\nparams = {address = "dhcp"}'
    log, before = tmp_path / "log", time.time()
    with stock.rsyslogd(tmp_path, protocol) as port, sending_to(tmp_path, port, changes) as system:
        result = system.wait()
        stock.eventually(lambda: log.exists() and "talker: fault: abort" in log.read_text())
    assert "not been passed on" not in result.console
    rows = [line.split("\t") for line in log.read_text().splitlines()]
    assert all(before - 3 < int(row[1]) <= time.time() + 1 and row[2] == "box" for row in rows)
    assert rows[0][::3] == ["daemon.notice", "janus"]
    assert f"janus: {rows[0][4]}" in result.console.splitlines()[:3]
    assert [row[4] for row in rows if row[::3] == ["user.info", "talker"]] == [
        MARK + "<0>1 - - janus - - - forged?[2J 12 <0>1 %s ??",
        MARK + "in parts: café",
        f"{7:0600}",
        *(f"line {i} {'.' * 30}" for i in range(100)),
        "done",
    ]


def counted_messages(stream):
    while True:
        count = b"".join(iter(lambda: stream.read(1) or pytest.fail("it has closed"), b" "))
        yield MESSAGE.fullmatch(stream.read(int(count)).decode()).groups()


def test_a_late_server_gets_the_latest_lines_and_the_count_of_the_rest(tmp_path):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(60)
        with sending_to(tmp_path, listener.getsockname()[1], {}) as system:
            system.wait_for(r"\[talker\] done")
            system.wait_for("cannot pass lines on to 10.0.2.2")
            listener.listen()
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                connection.settimeout(60)
                messages = []
                for message in counted_messages(stream):
                    messages.append(message)
                    if lost := re.match(r"(\d+) lines have been lost", message[3]):
                        break
            system.wait_for(lost[0])
    assert int(lost[1]) > 1900
    assert int(messages[-1][2]) == len(messages) + int(lost[1])
    numbers = [int(text.split()[1]) for *_, text in messages if text.startswith("line ")]
    assert numbers[-1000:] == list(range(2000, 3000))


@pytest.mark.long
def test_a_server_that_reads_nothing_holds_up_no_writer():
    with booted(HERE / "syslog.toml") as system:
        system.wait_for(r"\[sink\] accepted")
        system.wait_for(r"\[talker\] done")
        system.wait_for("cannot pass lines on to sink: it is slow")


@pytest.mark.long
def test_a_system_that_ends_says_how_many_lines_never_left(tmp_path):
    with socket.socket() as refuser:
        refuser.bind(("127.0.0.1", 0))
        with sending_to(tmp_path, refuser.getsockname()[1], ENDING) as system:
            *lines, count, _ = system.wait().console.splitlines()
    assert count == f"janus: {len(lines)} of the console's lines have not been passed on"


@pytest.mark.long
def test_lines_wait_for_a_udp_server_that_starts_late(tmp_path):
    changes = {'"tcp"': '"udp"', "3000": "1", '"./sink"': '"./sink"\nports = [514]'}
    with booted(variant(HERE / "syslog.toml", tmp_path, changes), publish=[514]) as system:
        system.wait_for("cannot pass lines on to sink: Connection refused")
        with socket.create_connection(("127.0.0.1", system.ports[514]), 60):
            system.wait_for(r'\[sink\] <29>1 .* janus - - \[meta sequenceId="1"\]')
            system.wait_for("sink takes lines now")


@pytest.mark.long
def test_it_connects_again_when_the_server_closes(tmp_path):
    numbers = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        with sending_to(tmp_path, listener.getsockname()[1], {"3000": "1000000"}):
            for _ in range(3):
                with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                    connection.settimeout(60)
                    numbers += [int(each[2]) for each in islice(counted_messages(stream), 50)]
    assert len(set(numbers)) > 50
