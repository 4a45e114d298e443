"""Real builds. They share the usual cache, so that libc and the kernel are built once."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from composer.build.program import description_file, flat_file
from composer.image.assemble import build_image, build_programs, compile_commands
from composer.paths import SOURCE_ROOT, cache_dir
from tests.composer.projects import MAIN, entry, refusal, write_project
from tests.support import run_janus
from tests.support.sources import not_sources

APP = entry("app")
SERVER = entry("server", "./server")
ODD = 'it\'s a "b" $HOME: #é (x);`y`&=%'


def stamp(path):
    return path.stat().st_mtime_ns


def test_only_what_changed_is_built_again_even_between_other_specs(tmp_path, capfd):
    files = {
        "app/main.c": '#include "value.h"\nint main(void) { return VALUE; }\n',
        "app/value.h": "#define VALUE 1\n",
    }
    spec = write_project(tmp_path / "one", APP + SERVER, files)
    other = write_project(tmp_path / "other", APP)
    built = build_image(spec)
    before = {name: stamp(path) for name, path in built.programs.items()}
    image = built.image.read_bytes()
    build_image(other)
    # Ninja tidies its records now and then, knowing only the spec at hand.
    subprocess.run(["flock", "lock", "ninja", "-t", "recompact"], cwd=cache_dir(), check=True)
    capfd.readouterr()

    assert build_image(spec) == built
    assert "/" not in capfd.readouterr().err.replace(str(cache_dir()), "")

    (spec.parent / "app/value.h").write_text("#define VALUE 2\n")
    build_image(spec)
    assert [name for name, path in built.programs.items() if stamp(path) != before[name]] == ["app"]
    assert built.image.read_bytes() != image


def test_a_failing_compile_fails_the_build_and_a_mended_one_recovers(tmp_path):
    spec = write_project(tmp_path, APP, {"app/main.c": "int main(void) { return oops; }\n"})
    failed = run_janus("build", spec, "-o", tmp_path / "out.img")
    assert failed.returncode == 2
    assert f"{tmp_path}/app/main.c:1:25: error: 'oops' undeclared" in failed.stderr
    assert f"could not compile {tmp_path}/app/main.c" in failed.stderr
    assert not (tmp_path / "out.img").exists()

    (tmp_path / "app/main.c").write_text("int main(void) { int idle; }\n")
    mended = run_janus("build", spec, "-o", tmp_path / "out.img")
    assert mended.returncode == 0
    assert "warning: unused variable 'idle'" in mended.stderr
    assert (tmp_path / "out.img").exists()


def test_wrpkru_hidden_in_an_immediate_is_refused_every_time(tmp_path):
    source = 'int main(void) { __asm__ volatile("mov $%s, %%%%eax" ::: "eax"); }\n'
    spec = write_project(tmp_path, APP, {"app/main.c": source % "0xee010f"})
    elf = build_programs(spec)["app"]
    (tmp_path / "app/main.c").write_text(source % "0xef010f")
    for _ in range(2):
        message = refusal(spec, lambda spec: build_image(spec, tmp_path / "out.img"))
        assert message.startswith('the component "app" is refused')
        assert "wrpkru" in message
        assert "main+0x" in message
    assert not any(path.exists() for path in (description_file(elf), flat_file(elf)))
    assert not (tmp_path / "out.img").exists()


IFUNC = """
static int one(void) { return 1; }
static int (*choose(void))(void) { return one; }
int chosen(void) __attribute__((ifunc("choose")));
int main(void) { return chosen(); }
"""
CLIENT = entry("client", "./client")
UNFIT = {
    "missing dep": (
        SERVER + CLIENT,
        {},
        's.toml:4: "client" calls adder_add, but none of its deps serves "adder": add "server" to',
    ),
    "two servers": (
        SERVER + entry("twin", "./server") + CLIENT + 'deps = ["server", "twin"]',
        {},
        's.toml:10: "client" calls adder_add, which both "server" and "twin" serve',
    ),
    "no server": (
        SERVER + "implements = []\n" + CLIENT,
        {"server/serve.c": MAIN},
        'no component implements "adder"',
    ),
    "device": (
        APP,
        {"app/main.c": "#include <interfaces/device.h>\nint main() { device_locate(0); }"},
        '"app" calls device_locate, which needs grants = ["nic"]',
    ),
    "sched_admin": (
        APP,
        {
            "app/main.c": "#include <interfaces/sched_admin.h>\n"
            "int main() { sched_admin_thread_remove(0); }"
        },
        "which only the constructor may call",
    ),
    "missing serve function": (
        SERVER,
        {"server/adder.idl": "add(a: u64, b: u64) -> (sum: u64)\nextra()"},
        'could not link server: it implements "adder", but does not define serve_adder_extra',
    ),
    "nothing to run": (APP, {"app/main.c": "int mian;"}, 's.toml:1: "app" would never run'),
    "relocation": (APP, {"app/main.c": IFUNC}, "a relocation of type R_X86_64_IRELATIVE"),
    "stripped": (APP, {"app/component.toml": 'ldflags = ["-s"]'}, "it has no symbol table"),
    "segments": (
        APP,
        {"app/component.toml": 'ldflags = ["-Wl,--section-start=.janus.crossing=0x1000"]'},
        "its segments are not text at address 0",
    ),
    "thread-local data": (
        APP,
        {"app/main.c": "__thread char big[5 << 20]; int main(int n, char **) { return big[n]; }"},
        "bytes of thread-local data; with this stack the limit is 4194304",
    ),
    "thread-local data above the largest stack": (
        APP + 'stack = "8128K"',
        {"app/main.c": "__thread char big[64 << 10]; int main(int n, char **) { return big[n]; }"},
        "bytes of thread-local data; with this stack the limit is 63488",
    ),
}


@pytest.mark.parametrize("case", UNFIT)
def test_unfit_program(tmp_path, case):
    spec, files, expected = UNFIT[case]
    assert expected in refusal(write_project(tmp_path, spec, files), build_programs)


def test_odd_paths_and_flags_stay_text(tmp_path, capfd):
    files = {
        "app/component.toml": "cflags = [\"-DTEXT=\\\"$x 'y'; `z`\\\"\"]\ninclude = ['my headers']",
        "app/my headers/value.h": "#define VALUE 1\n",
        "app/main.c": """#include <stdio.h>
            #include <value.h>
            int main(void) { int idle; return puts(TEXT) + VALUE; }""",
        "app/a $b: c.c": "int spare;\n",
        "app/more.asm": '%include "kernel/abi/boot.inc"\nsection .rodata\ndd PAGE_BYTES\n',
    }
    spec = write_project(tmp_path / ODD, APP, files)
    elf = build_programs(spec)["app"]
    assert f"{spec.parent}/app/main.c:3:34: warning" in capfd.readouterr().err
    assert b"$x 'y'; `z`\0" in flat_file(elf).read_bytes()
    before = stamp(elf)
    assert stamp(build_programs(spec)["app"]) == before
    (spec.parent / "app/my headers/value.h").write_text("#define VALUE 2\n")
    assert stamp(build_programs(spec)["app"]) != before


def test_accents_survive_an_ascii_locale(tmp_path):
    files = {"server/adder.idl": "# Été\nadd(a: u64, b: u64) -> (sum: u64)"}
    spec = write_project(tmp_path / "é", SERVER + 'params = {season = "été"}', files)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run_janus("build", spec, "-o", tmp_path / "out.img", env=ascii_only).returncode == 0
    assert "season=été".encode() in (tmp_path / "out.img").read_bytes()


def test_builds_at_once_do_not_disturb_each_other(tmp_path):
    spec = write_project(tmp_path, APP)
    images = [tmp_path / f"{number}.img" for number in range(3)]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda image: run_janus("build", spec, "-o", image), images))
    assert [result.returncode for result in results] == [0, 0, 0]
    assert len({image.read_bytes() for image in images}) == 1


@pytest.mark.parametrize(
    ("output", "expected"),
    [("gone/x.img", "there is no folder"), ("app", "not a regular file"), ("s.toml", "the spec")],
)
def test_bad_output(tmp_path, output, expected):
    spec = write_project(tmp_path, APP)
    assert expected in refusal(spec, lambda spec: build_image(spec, tmp_path / output))


def test_a_missing_tool_names_its_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    message = refusal(write_project(tmp_path, APP), build_image)
    assert re.search("ninja is not installed.* ninja-build", message)


def test_a_cache_that_cannot_be_made(tmp_path, monkeypatch):
    monkeypatch.setenv("JANUS_CACHE", str(tmp_path / "s.toml/cache"))
    assert "Not a directory" in refusal(write_project(tmp_path, APP), build_image)


def test_compile_commands_work_as_given(tmp_path):
    commands = dict(compile_commands([write_project(tmp_path, SERVER)]))
    assert any(file.is_relative_to(SOURCE_ROOT / "kernel") for file in commands)
    assert not any(file.is_relative_to(cache_dir()) for file in commands)
    done = subprocess.run([*commands[tmp_path / "server/serve.c"], "-fsyntax-only"], cwd="/")
    assert done.returncode == 0


@pytest.mark.long
def test_a_fresh_checkout_in_an_odd_place_gives_the_same_image(tmp_path):
    files = {"app/main.c": "#include <assert.h>\nint main(int n, char **) { assert(n); }"}
    expected = build_image(write_project(tmp_path / "plain", APP, files)).image.read_bytes()
    checkout = tmp_path / ODD
    shutil.copytree(SOURCE_ROOT, checkout, ignore=not_sources)
    shutil.copytree(cache_dir() / "sources/musl-1.2", checkout / "build/sources/musl-1.2")
    spec = write_project(checkout / "my project", APP, files)
    command = [sys.executable, "-m", "composer", "build", spec, "-o", "out.img"]
    environment = os.environ | {"JANUS_CACHE": ""}
    subprocess.run(command, cwd=checkout, env=environment, check=True)
    assert (checkout / "out.img").read_bytes() == expected
    again = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, check=True)
    assert b"[1/" not in again.stderr


def test_only_the_entry_with_scan_false_may_hold_wrpkru(tmp_path):
    files = {"app/main.c": 'int main(void) { __asm__ volatile("wrpkru"); }\n'}
    unscanned = entry("wild", "./app", "scan = false")
    assert build_programs(write_project(tmp_path, unscanned, files))["wild"].exists()
    message = refusal(write_project(tmp_path, unscanned + APP, files), build_programs)
    assert "wrpkru" in message
    assert "scan = false" in message


def test_a_scheduler_cannot_call_the_constructor_back(tmp_path):
    policy = (SOURCE_ROOT / "examples/policy/shares.c").read_text()
    noisy = policy.replace("queue->ticks_used = 0;", "system_write(0, 0, 0, 0);")
    files = {"noisy.c": "#include <interfaces/system.h>\n" + noisy}
    spec = write_project(tmp_path, '[system]\npolicy = "./noisy.c"\n' + APP, files)
    message = refusal(spec, build_image)
    assert '"sched" calls system_write, but a scheduler can call no other component' in message
