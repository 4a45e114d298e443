"""Whatever a Linux program does, it ends in words and reaches nobody else."""

import re
import socket

import pytest

from composer.host.layout import read_layout
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import (
    HERE,
    entry,
    instance,
    lines_of,
    program,
    write_spec,
)
from tests.support import ROOT, booted, run_system

pytestmark = needs_x86
both_ways = pytest.mark.parametrize("mpk", [True, False], ids=["gates", "no-mpk"])

ABI = read_layout(["gates/state.h", "kernel/abi/flat.h"], [ROOT])
OWN = ABI["FIRST_COMPONENT_KEY"] << ABI["KEY_SHIFT"]
SCB_VIEW = OWN + ABI["KEY_BYTES"] + ABI["SCBS_ADDRESS"]
FILES = OWN + ABI["FLAT_FILE_AREA"]
ROOTS = OWN + ABI["FLAT_ROOT_AREA"] + ABI["PAGE_BYTES"]
NEIGHBOUR = OWN + (1 << ABI["KEY_SHIFT"])
KERNEL = 0xFFFFFFFF80100000
NOT_THERE = [ABI[f"{name}_ADDRESS"] for name in ("GATES", "SCBS", "RECORDS", "DCBS")] + [NEIGHBOUR]

ENDINGS = [
    ("write_there", 0, "SIGSEGV"),
    ("abort", 0, "SIGABRT"),
    ("write_code", 0, "SIGSEGV"),
    ("run_data", 0, "SIGSEGV"),
    ("write_protected", 0, "SIGSEGV"),
    ("read_hidden", 0, "SIGSEGV"),
    ("read_unmapped", 0, "SIGSEGV"),
    ("overflow", 0, "SIGSEGV"),
    ("breakpoint", 0, "SIGTRAP"),
    ("divide_in_x87", 0, "SIGFPE"),
    ("old_system_call", 0, "SIGSEGV"),
    ("fast_system_call", 0, "SIGSEGV|SIGILL"),
    ("call_at_the_end", 0, "SIGSEGV"),
    ("jump_there", ABI["CALLGATE_ADDRESS"], "SIGSEGV"),
    *(("return_from_signal", address, "SIGSEGV") for address in (0, KERNEL, 1 << 47)),
    *(("read_there", address, "SIGSEGV") for address in (KERNEL, 1 << 47, ROOTS)),
    *(("write_there", address, "SIGSEGV") for address in (OWN, SCB_VIEW, FILES)),
]
ENDINGS_WITH_KEYS = [
    *(("read_with_all_rights", address, "SIGSEGV") for address in [*NOT_THERE, ROOTS]),
    *(("write_with_all_rights", address, "SIGSEGV") for address in (SCB_VIEW, FILES)),
]


@both_ways
def test_a_forbidden_access_or_instruction_gets_its_signal(tmp_path, mpk):
    file = program("endings")
    endings = ENDINGS + (ENDINGS_WITH_KEYS if mpk else [])
    spec = write_spec(
        tmp_path,
        entry("sched", params={"quantum_us": 1000}),
        *(
            instance(f"{act}-{number}", file, act, hex(address), cores=[number % 2], memory="10M")
            for number, (act, address, _) in enumerate(endings)
        ),
        *(instance(f"state-{n}", file, "change_cpu_state", str(n + 1)) for n in range(2)),
        instance("rights", file, "use_linux_rights" if mpk else "none", count=2),
        instance("asker", file, "ask_for_more", hex(OWN)),
        instance("failure", file, "fail"),
        entry("hello", img="hello"),
    )

    console = run_system(spec, mpk=mpk, cpu="max").console
    for number, (act, _, signal) in enumerate(endings):
        assert re.search(signal, "".join(lines_of(console, f"{act}-{number}"))), (act, number)
    assert lines_of(console, "state-0") == lines_of(console, "state-1") == ["wrong: 0", "survived"]
    assert lines_of(console, "rights-1") == ["++local: 1"] * mpk + ["survived"]
    results = [line.split()[-1] for line in lines_of(console, "asker")]
    assert results == ["-12", "-12", "1", "survived"]
    assert "janus: failure has ended with status 3\n" in console
    assert lines_of(console, "hello")


def run_kept(tmp_path, groups, cores, mpk=True, scale=1, **keys):
    """The keeper runs each "ACT-SEED" of each of its groups, and finds nothing else changed."""
    names = [name for group in groups.values() for name in group]
    keys = {"memory": "8M", "cores": list(range(cores)), "start": False} | keys
    spec = write_spec(
        tmp_path,
        *(
            instance(
                name, program("hostile"), *name.split("-"), params={"calls": 5000 * scale}, **keys
            )
            for name in names
        ),
        entry(
            "keeper",
            img=HERE / "keeper",
            grants=["control", "status"],
            priority=40,
            params={group: " ".join(members) for group, members in groups.items()},
        ),
    )
    with booted(spec, mpk=mpk, icount=cores == 1, timeout=60 * scale) as system:
        system.wait_for(rf"^\[keeper\] (all is well after {names[-1]}|FAILED.*)$")
        console = system.console
    assert re.findall(r"(?m)^\[keeper\] all is well after (.*)$", console) == names
    assert set(re.findall(r"(?m)^janus: (\S+): fault: ", console)) <= set(names)
    return console


def machines(*long):
    return pytest.mark.parametrize(
        ("cores", "mpk", "scale"),
        [(1, True, 1), *(pytest.param(*each, marks=pytest.mark.long) for each in long)],
    )


@machines((4, True, 4), (4, False, 4), (1, False, 10))
def test_a_program_that_takes_over_its_library_os_or_memory_harms_nobody(
    tmp_path, cores, mpk, scale
):
    paging = [f"page-{seed}" for seed in range(scale)]
    jumpers = [f"jump-{seed + cores * 100}" for seed in range(8 * scale)]
    hogs = ["fork-0", "threads-0", "files-0"]
    ending = [*paging, "tables-0"]
    groups = {"ending": ending, "growing": jumpers + hogs, "stopped": ["fork-1"]}

    console = run_kept(tmp_path, groups, cores, mpk, scale)
    for name in paging:
        unwritten = "alias 0, copy 1, original 0"
        said = ["refused: 30", unwritten, unwritten, "done > 1000: 1", "privileged: 0"]
        assert lines_of(console, name)[: len(said)] == said
    # With more cores the clock is the host's, and some may be destroyed before they jump.
    assert (all if cores == 1 else any)("jumping" in lines_of(console, name) for name in jumpers)
    assert "out of memory" in "".join(lines_of(console, "tables-0"))


@machines((4, True, 10), (1, False, 40))
def test_random_system_calls_do_not_even_harm_their_instance(tmp_path, cores, mpk, scale):
    name = f"calls-{cores + scale}"
    console = run_kept(tmp_path, {"ending": [name]}, cores, mpk, scale, memory="32M")
    assert lines_of(console, name)[-1] == "all calls are made"


@pytest.mark.parametrize("cores", [1, pytest.param(4, marks=pytest.mark.long)])
def test_its_processes_share_one_budget(tmp_path, cores):
    """It is more urgent than the keeper, which runs only because the budget holds."""
    keys = {"budget": "10ms", "period": "50ms", "priority": 50}
    console = run_kept(tmp_path, {"timed": ["spin-0"]}, cores, **keys)
    share = int(re.search(r"it had (\d+)% of a core", console)[1])
    # Only on one core is the clock the emulator's own, which a busy host does not move.
    assert 15 <= share <= 23 if cores == 1 else share > 0


def test_each_restart_has_all_of_its_memory_again(tmp_path):
    glutton = instance("glutton", program("endings"), "use_all_memory", on_fault="restart")
    with booted(write_spec(tmp_path, glutton)) as system:
        ends = [system.wait_for(r"has (\d+)K\n.*out of memory", count=n)[1] for n in (1, 2, 3)]
    assert len(set(ends)) == 1 and 1024 < int(ends[0]) < 2048


@pytest.mark.parametrize("cores", [1, pytest.param(4, marks=pytest.mark.long)])
def test_it_reaches_only_what_its_connect_lists(tmp_path, cores):
    with socket.create_server(("127.0.0.1", 0)) as host:
        file, port = program("neighbours", "musl"), str(host.getsockname()[1])
        keys = {"deps": ["nicmgr"], "memory": "8M", "cores": list(range(cores))}
        targets = ["server", "80", "server", "81", "10.0.2.2", port]
        spec = write_spec(
            tmp_path,
            entry("nicmgr", img="nicmgr", grants=["nic"]),
            instance("server", file, "serve", **keys),
            instance("client", file, *targets, connect=["server:80"], **keys),
        )
        with booted(spec) as system:
            system.wait_for(r"^\[client\] done")
            said = [line for line in lines_of(system.console, "client") if ":" not in line]
        assert said == ["reached, reached", *["Permission denied, Permission denied"] * 2, "done"]
        host.setblocking(False)
        with pytest.raises(BlockingIOError):
            host.accept()
