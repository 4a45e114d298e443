"""`janus update`: edit, rebuild and swap, while the system runs."""

import re
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from pymemcache.client.base import Client

from bench.harness.guests.ports import free_port
from composer.debug import registry
from composer.debug.kernel import Kernel
from composer.debug.ram import Ram
from composer.debug.update.door import Bell, Door
from composer.run import qemu
from composer.run.programs import RunningPrograms
from composer.run.qemu.accelerator import emulator
from tests.composer.debug.runs import PATIENCE, running
from tests.composer.projects import entry, write_project
from tests.support import ROOT, build, run_janus

SPEC = (
    entry("spare", "./server")
    + entry("counter", "./counter", 'deps = ["spare"]', 'on_fault = "restart"')
    + entry("asker", "./asker", 'deps = ["counter"]', "count = 2")
    + entry("later", "./asker", 'deps = ["counter"]', "start = false")
)
COUNTER = """#include <interfaces/adder.h>
#include <interfaces/counter.h>
#include <unistd.h>
static int calls;
__attribute__((noinline)) static void fail_in_{name}(void) {{ __asm__("ud2"); }}
void janus_init(void) {{ {init} }}
long serve_counter_version(void)
{{
    uint64_t sum = 0;
    {body}
    return {version} + sum + 0 * calls++;
}}
long serve_counter_crash(void) {{ fail_in_{name}(); return 0; }}
"""
ASKER = """#include <interfaces/counter.h>
#include <stdio.h>
#include <unistd.h>
int main(void)
{{
    puts("asker {name} is here");
    {first}
    for (long last = 0;; usleep(20000)) {{
        long now = counter_version();
        if (now > 0 && now != last)
            printf("the counter is version %ld\\n", last = now);
    }}
}}
"""


class Project:
    def __init__(self, folder):
        self.folder = folder / "my demo"
        files = {
            "counter/counter.idl": "version()\ncrash()\n",
            "counter/component.toml": 'implements = ["counter"]\n',
            "counter/main.c": "",
            "asker/main.c": "",
        }
        self.spec = write_project(self.folder, SPEC, files)
        self.counter(1)
        self.asker("A")

    def counter(self, version, init="", body=""):
        text = COUNTER.format(version=version, name=f"v{version}", init=init, body=body)
        (self.folder / "counter/main.c").write_text(text)

    def asker(self, name, first=""):
        (self.folder / "asker/main.c").write_text(ASKER.format(name=name, first=first))


def update(run, component, *flags):
    return run_janus("update", run.process.pid, component, *flags, env=run.environment, cwd="/")


def updated(run, component):
    done = update(run, component)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(run, component, *flags):
    done = update(run, component, *flags)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def open_files(run):
    return len(list(Path(f"/proc/{run.process.pid}/fd").iterdir()))


def test_a_server_is_swapped_and_its_clients_go_on(tmp_path):
    project = Project(tmp_path)
    with running(tmp_path, project.spec) as run:
        run.wait_for(r"\[asker-1\] the counter is version 1")
        run.snapshot_when(bool)
        at_first = open_files(run)
        # It calls a dep that it did not call before, and grows into the pages that it came by.
        body = "static volatile uint64_t big[1 << 17]; for (int i = 0; i < 1 << 17; i += 64)"
        project.counter(2, body=f"{body} sum |= big[i]; adder_add(sum, 20, &sum);")
        assert updated(run, "counter") == "counter runs the new program\n"
        run.wait_for(r"\[asker-0\] the counter is version 22")
        run.wait_for(r"\[asker-1\] the counter is version 22")

        project.counter(3, init="fail_in_v3();")
        words = refused(run, "counter")
        assert '"counter" keeps its earlier program, since the new one stopped before' in words
        run.wait_for(r"at counter\+0x\w+ in fail_in_v3 .*main.c:5")

        project.spec.write_text(SPEC.replace("count = 2", "count = 3"))
        assert '"count" of "asker" has changed since s started' in refused(run, "counter")
        project.spec.write_text(f"# A comment changes nothing.\n{SPEC}")

        project.asker("B", first="counter_crash();")
        assert updated(run, "asker-1") == "asker-1 runs the new program\n"
        # The build has long since put another file where this program's was.
        run.wait_for(r"at counter\+0x\w+ in fail_in_v2 .*main.c:5")
        run.wait_for(r"(?s)janus: counter restarts\n.*\[asker-1\] the counter is version 22")
        assert run.output.count("[asker-0] asker") == 1
        assert "version 3" not in run.output
        run.until(lambda: open_files(run) <= at_first)


def test_the_symbols_of_replaced_programs_are_let_go(tmp_path):
    file = tmp_path / "program"
    file.write_text("first")
    with closing(RunningPrograms({"once": file, "often": file})) as programs:
        paths = []
        for number in range(1, 31):
            file.write_text(str(number))
            programs.add(number, file)
            programs.assign("once" if number == 1 else "often", number)
            paths.append(programs.arrivals[number])
        assert len(set(paths)) == 30
        assert [int(each.read_text()) for each in paths if each.exists()] == [1, *range(26, 31)]
    assert not paths[0].parent.exists()


@pytest.mark.long
def test_a_client_still_starts_after_a_failed_update_of_its_ended_server(tmp_path):
    project = Project(tmp_path)
    project.spec.write_text(SPEC.replace('on_fault = "restart"\n', ""))
    project.asker("A", first="counter_crash();")
    with running(tmp_path, project.spec) as run:
        run.snapshot_when(lambda now: now["by_name"]["counter"]["state"] == "stopped")
        project.counter(2, init="fail_in_v2();")
        refused(run, "counter")
        project.asker("B")
        updated(run, "asker-0")
        run.wait_for("asker B is here")


@pytest.mark.long
@pytest.mark.parametrize("failure", ["return 3;", '__asm__("ud2");'])
def test_a_failed_update_of_what_has_ended_leaves_the_systems_status(tmp_path, failure):
    """The last main ends when its own update gives it nothing to wait for."""
    waits = "#include <unistd.h>\nint main(void) { pause(); }\n"
    spec = write_project(tmp_path, entry("app") + entry("last", "./last"), {"last/main.c": waits})
    with running(tmp_path, spec) as run:
        run.snapshot_when(lambda now: now["by_name"]["app"]["state"] == "stopped")
        (tmp_path / "app/main.c").write_text(f"int main(void) {{ {failure} }}\n")
        assert '"app" keeps its earlier program' in refused(run, "app")
        (tmp_path / "last/main.c").write_text("int main(void) { return 0; }\n")
        update(run, "last")
        assert run.process.wait(PATIENCE) == 0


@pytest.mark.long
def test_updates_at_once_take_turns(tmp_path):
    project = Project(tmp_path)
    with running(tmp_path, project.spec) as run, ThreadPoolExecutor() as pool:
        run.wait_for(r"\[asker-1\] the counter is version 1")
        project.counter(2, init="sleep(3);")
        names = ["counter", "counter", "spare"]
        outputs = list(pool.map(lambda name: updated(run, name), names))
        assert outputs == [f"{name} runs the new program\n" for name in names]


@pytest.mark.long
@pytest.mark.parametrize("flags", [("--cores", 2), ("--no-mpk",)], ids=["gates", "no-mpk"])
def test_whatever_is_refused_leaves_the_old_program_running(tmp_path, flags):
    project = Project(tmp_path)
    with running(tmp_path, project.spec, *flags) as run:
        run.wait_for(r"\[asker-1\] the counter is version 1")
        for body, words in [
            ("oops", "could not compile"),
            ('__asm__("wrpkru");', "could change protection rights"),
            ("static __thread volatile char big[9000]; big[1] = 1;", "thread-local data, and its"),
            ("static volatile char big[1 << 30]; big[1] = 1;", "more memory than the machine has"),
            (
                "static const volatile char big[64 << 20] = {1}; sum = big[calls];",
                "limit of 63 MiB",
            ),
        ]:
            project.counter(2, body=body)
            assert words in refused(run, "counter")
        project.counter(2, init="pause();")
        assert "was not ready within 0.5 s" in refused(run, "counter", "--timeout", 0.5)
        assert 'did you mean "counter"' in refused(run, "countr")
        assert "cannot be replaced while the system runs" in refused(run, "sched")
        for file, text, words in [
            ("counter/counter.idl", "version()\ncrash(now: bool)\n", 'the interface "counter" has'),
            ("counter/component.toml", 'implements = ["counter"]\nstack = "8K"', '"stack" of "cou'),
            ("s.toml", SPEC + entry("more"), 'the spec\'s entry "more" has changed'),
        ]:
            before = (project.folder / file).read_text()
            (project.folder / file).write_text(text)
            assert words in refused(run, "counter")
            (project.folder / file).write_text(before)

        project.asker("B")
        assert updated(run, "later") == "later will start with the new program\n"
        assert updated(run, "asker") == "".join(f"asker-{i} runs the new program\n" for i in (0, 1))
        run.wait_for(r"(?s)\[asker-1\] asker B is here.*\[asker-1\] the counter is version 1")
        assert "version 2" not in run.output and "[later]" not in run.output
        # Each update gives its predecessor's room back.
        for name in "CDEFG":
            project.asker(name)
            updated(run, f"asker-{ord(name) % 2}")
            run.wait_for(f"asker {name} is here")


@pytest.mark.long
@pytest.mark.parametrize("flags", [("--cores", 2), ("--no-mpk",)], ids=["gates", "no-mpk"])
def test_a_main_that_fails_at_once_takes_no_replica_down(tmp_path, flags):
    project = Project(tmp_path)
    with running(tmp_path, project.spec, *flags) as run:
        run.wait_for(r"\[asker-1\] the counter is version 1")
        for name, failure in {"B": '__asm__("ud2");', "C": "return 3;"}.items():
            project.asker(name, first=failure)
            words = refused(run, "asker")
            assert '"asker-0" keeps its earlier program, since the new one failed within' in words
            run.wait_for(rf"(?s)asker {name} is here.*\[asker-0\] asker A is here")
        assert run.output.count("[asker-1] asker") == 1
        project.asker("D", first="return 0;")
        assert updated(run, "asker-0") == "asker-0 runs the new program\n"
        run.snapshot_when(lambda now: now["by_name"]["asker-0"]["state"] == "stopped")


@pytest.mark.long
def test_a_tenant_of_ones_own_outlasts_an_update_of_the_nic_manager(tmp_path):
    port = free_port()
    spec = ROOT / "examples/network-tenant/system.toml"
    with (
        running(tmp_path, spec, f"--publish={port}:7000") as run,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        run.wait_for("counting visits")
        updated(run, "nicmgr")
        client.settimeout(PATIENCE)
        client.sendto(b"ada", ("127.0.0.1", port))
        assert client.recv(100) == b"visit 1\n"
        assert run.output.count("counting visits") == 1


@pytest.mark.parametrize("folder", [".", "./", "../my.app", "part/.."])
def test_a_system_is_found_by_any_path_of_its_folder(tmp_path, monkeypatch, folder):
    (tmp_path / "my.app/part").mkdir(parents=True)
    (tmp_path / "my.app/system.toml").touch()
    monkeypatch.chdir(tmp_path / "my.app")
    entries = [registry.Entry(1, "my.app"), registry.Entry(2, "other")]
    monkeypatch.setattr(registry, "running", lambda: entries)
    assert registry.choose(folder, "status {pid}") == entries[0]


@pytest.mark.long
def test_a_component_that_has_crashed_is_mended(tmp_path):
    project = Project(tmp_path)
    project.spec.write_text(SPEC.replace('on_fault = "restart"\n', ""))
    project.asker("A", first="counter_crash();")
    with running(tmp_path, project.spec) as run:
        run.snapshot_when(lambda now: now["by_name"]["counter"]["state"] == "stopped")
        run.wait_for("fail_in_v1")
        project.counter(2)
        updated(run, "counter")
        run.wait_for(r"\[asker-0\] the counter is version 2")


@pytest.mark.long
def test_gdb_has_the_new_symbols(tmp_path):
    project = Project(tmp_path)
    with running(tmp_path, project.spec, "--gdb-port", 0) as run:
        run.wait_for("waiting for gdb")
        run.until(lambda: "gdb has stopped the system" in update(run, "counter").stderr)
        project.counter(2, body="for (volatile int i = 0; i < 9; i++) calls += i;")
        commands = run.gdb_command(
            "break fail_in_v1", "continue", "break janus_export_counter_version"
        )
        for more in (
            "continue",
            "break serve_counter_version",
            "continue",
            "info address fail_in_v2",
            "backtrace 1",
            "delete",
            "detach",
        ):
            commands += ["-ex", more]
        with subprocess.Popen(commands, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as gdb:
            run.wait_for("the counter is version 1")
            updated(run, "counter")
            gdb.send_signal(signal.SIGINT)
            attached = gdb.communicate(timeout=PATIENCE)[0].decode()
        assert 'Symbol "fail_in_v2" is a function' in attached, attached
        assert re.search(r"#0 .*serve_counter_version .*main.c:10", attached), attached
        *_, stop, old = run.gdb(
            "break janus_export_counter_version",
            "continue",
            "break serve_counter_version",
            "continue",
            "info address fail_in_v1",
        )
        assert "main.c:10" in stop
        assert "No symbol" in old


class Traffic(threading.Thread):
    """A stock client's requests on one connection, each checked."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.client = Client(("127.0.0.1", port), timeout=PATIENCE, default_noreply=False)
        self.count, self.error, self.is_over = 0, None, False

    def run(self):
        try:
            while not self.is_over and self.count < 1_000_000:
                assert self.client.set("key", b"%d" % self.count)
                assert self.client.get("key") == b"%d" % self.count
                self.count += 1
        except Exception as error:
            self.error = error


def answers(port):
    with closing(Client(("127.0.0.1", port), timeout=2, default_noreply=False)) as client:
        try:
            return client.set("probe", b"1") and client.get("probe") == b"1"
        except Exception:
            return False


@pytest.mark.long
def test_the_neighbours_lose_no_request(tmp_path):
    shipped = ROOT / "components/memcached-tenant"
    shutil.copytree(shipped, tmp_path / "tenant")
    tenant = ['deps = ["nicmgr", "memcached"]', "count = 2"]
    spec = (
        entry("nicmgr", "nicmgr", 'grants = ["nic"]')
        + entry("memcached", "memcached")
        + entry("neighbour", "memcached-tenant", *tenant, "ports = [11211]")
        + entry("edited", "./tenant", *tenant, "ports = [11213]")
    )
    ports = [free_port() for _ in range(4)]
    forwards = [f"--publish={host}:{guest}" for guest, host in enumerate(ports, 11211)]
    with running(tmp_path, write_project(tmp_path, spec), *forwards) as run:
        run.until(lambda: all(map(answers, ports)))
        neighbours = [Traffic(port) for port in ports[:2]]
        for each in neighbours:
            each.start()
        for edit in range(3):
            (tmp_path / "tenant/edit.c").write_text(
                "#include <stdio.h>\n__attribute__((constructor))\n"
                f'static void say(void) {{ puts("edit {edit}"); }}\n'
            )
            counts = [each.count for each in neighbours]
            updated(run, "edited")
            run.wait_for(rf"\[edited-1\] edit {edit}")
            run.until(lambda: all(map(answers, ports[2:])))
            assert all(each.count > count for each, count in zip(neighbours, counts, strict=True))
        for each in neighbours:
            each.is_over = True
            each.join()
            assert each.error is None
        print(f"the neighbours made {sum(each.count for each in neighbours)} sets and gets")

        for server in ("memcached", "nicmgr"):
            updated(run, server)
            run.until(lambda: all(map(answers, ports)))
        snapshot = run.snapshot_when(lambda now: now["by_name"]["neighbour-0"]["packets"]["sent"])
        restarts = {name: each["restarts"] for name, each in snapshot["by_name"].items()}
        assert [restarts[name] for name in ("neighbour-0", "edited-1", "nicmgr")] == [0, 3, 1]


@pytest.mark.parametrize("has_option", [True, False])
def test_an_image_has_no_door_unless_its_boot_asks_for_one(has_option):
    built = build("tests/composer/commands/sleep.toml")
    with ExitStack() as stack:
        machine = qemu.Machine(built.image, built.memory_mib, emulator("a test asks", "max"))
        ram, bell = stack.enter_context(closing(Ram(machine.memory_mib))), Bell(stack)
        machine = bell.attached_to(ram.attached_to(machine))
        options = machine.boot_options if has_option else ()
        guest = stack.enter_context(qemu.start(replace(machine, boot_options=options)))
        bell.ours.sendall(b"any bytes at all" * 8)
        while not guest.console.readline().startswith(b"["):
            pass
        door = Door(Kernel(ram, built.kernel), bell, built.programs["constructor"])
        assert door.is_open() == has_option
        with pytest.raises(BlockingIOError):
            bell.ours.recv(1, socket.MSG_DONTWAIT)
