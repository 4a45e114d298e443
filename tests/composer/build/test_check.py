"""`janus check`: what it finds in sources, and how it reports."""

import os
import re

import pytest

from composer.build.check.findings import check_spec
from composer.image.assemble import build_programs
from composer.plan import pools
from tests.composer.projects import entry, refusal, write_project
from tests.support import ROOT, run_janus

APP, SERVER = entry("app"), entry("server", "./server")
HEAD = "#include <interfaces/adder.h>\n"
CALL = "adder_unused();"
MAIN = "int main(void) { return 0; }\n"

CALLS = {
    "main": f"int main(void) {{\n{CALL} }}",
    "init": f"void janus_init(void) {{\n{CALL} }}",
    "helper": f"static void f(void) {{\n{CALL} }} int main() {{ f(); }}",
    "macro": f"#define GO() \\\n{CALL}\nint main() {{ GO() }}",
    "table": f"void f() {{\n{CALL} }} void (*volatile t[])() = {{f}}; int main() {{ t[0](); }}",
    "early": f"__attribute__((constructor)) static void f() {{\n{CALL} }} {MAIN}",
    "after quotes": f"int main() {{ char c = '\"'; /* \" }}\n*/ {CALL} return c; }}",
}
NO_CALLS = {
    "comments": f"int main() {{ /* {CALL} */ // {CALL} \\\n{CALL}\n}}",
    "string": f'int main() {{ return *"\\"{CALL}"; }}',
    "dead function": f"void f(void) {{ {CALL} }} {MAIN}",
    "conditional": f"int main() {{\n#if 0\n#if 1\n#endif\n{CALL}\n#endif\n}}",
    "member": "struct { int (*adder_unused)(); } s; int main() { return s.adder_unused(); }",
    "unused macro": f"#define GO {CALL}\n{MAIN}",
}


def with_main(folder, text):
    return write_project(folder, APP + SERVER, {"app/main.c": HEAD + text})


@pytest.mark.parametrize("case", CALLS)
def test_a_call_without_deps_is_found(tmp_path, case):
    assert refusal(with_main(tmp_path, CALLS[case]), check_spec) == (
        's.toml:1: "app" calls adder_unused, but none of its deps serves "adder": '
        'add "server" to its deps (called at app/main.c:3)'
    )


@pytest.mark.parametrize("case", NO_CALLS)
def test_what_only_looks_like_a_call_passes(tmp_path, case):
    assert check_spec(with_main(tmp_path, NO_CALLS[case])).notes == []


def test_the_linker_agrees_with_each_of_those(tmp_path):
    cases = {name.replace(" ", "-"): text for name, text in (CALLS | NO_CALLS).items()}
    files = {f"{name}/main.c": HEAD + text for name, text in cases.items()}
    spec = write_project(tmp_path, SERVER + "".join(entry(n, f"./{n}") for n in cases), files)
    refused = re.findall(r'"(\S+)" calls adder_unused', refusal(spec, build_programs))
    assert refused == [name.replace(" ", "-") for name in CALLS]


BAD = {
    "through Patina": (
        APP,
        {"app/main.c": '#include <patina.h>\nint main() { patina_channel_to("x", 0, 0); }'},
        r's.toml:1: "app" calls chanmgr_\w+, but no component implements "chanmgr"',
    ),
    "through a shipped library": (
        entry("net", "nicmgr", 'grants = ["nic"]') + APP,
        {
            "app/main.c": "int main() { janus_network_start(); }",
            "app/component.toml": 'libraries = ["lwip"]',
        },
        r's.toml:5: "app" calls nic_\w+, .* add "net" to its deps',
    ),
    "through a header": (
        APP + SERVER,
        {
            "app/main.c": '#include "../a.h"\nint main() { f(); }',
            "a.h": f"#ifndef A\n#define A\n{HEAD}static inline void f() {{ {CALL} }}\n#endif",
        },
        r's.toml:1: "app" calls adder_unused, .*called at a.h:4',
    ),
    "shipped component without its grant": (
        entry("net", "nicmgr"),
        {},
        r's.toml:1: "net" calls device_\w+, which needs grants = \["nic"\]',
    ),
    "misspelled dep, and no more": (
        entry("client", "./client", 'deps = ["servr"]') + SERVER,
        {},
        's.toml:4: there is no component "servr"; did you mean "server"',
    ),
    "misspelled header": (
        APP + SERVER,
        {"app/main.c": "\n#include <interfaces/ader.h>\n" + MAIN},
        'app/main.c:2: there is no interface "ader"; did you mean "adder"',
    ),
    "server left out": (entry("client", "./client"), {}, "client/main.c:2: .* add its server"),
    "misspelled body": (
        SERVER,
        {"server/serve.c": "long serve_adder_add() {} long serve_adder_unusd() {}"},
        's.toml:1: .* does not define serve_adder_unused; is it "serve_adder_unusd"',
    ),
    "nothing to run": (APP, {"app/main.c": "int mian;"}, 's.toml:1: "app" would never run'),
    "stack beyond the pool": (
        APP + 'stack = "1M"\nmemory = "1M"',
        {},
        r's.toml:5: "app" needs "memory" of at least 1\d\d\dK, not 1M',
    ),
    "pools beyond the host": (
        APP + 'count = 1000\nmemory = "90G"',
        {},
        r's.toml:5: the components\' "memory" adds up to 9216\d+M, of which "app" has 92160000M',
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_system(tmp_path, case):
    spec, files, expected = BAD[case]
    [message] = refusal(write_project(tmp_path, spec, files), check_spec).splitlines()
    assert re.match(expected, message)


def test_bodies_that_a_macro_makes_are_not_missed(tmp_path):
    source = "#define SERVE(f) long serve_adder_##f() {}\nSERVE(add) SERVE(unused)"
    assert check_spec(write_project(tmp_path, SERVER, {"server/serve.c": source})).notes == []


def test_all_that_janus_ships_passes(monkeypatch):
    monkeypatch.setattr(pools, "host_bytes", lambda: 16 << 30)
    specs = [*ROOT.glob("composer-specs/*.toml"), *ROOT.glob("examples/*/system.toml")]
    specs.remove(ROOT / "examples/linux-program/system.toml")  # its user compiles the program
    assert [check_spec(spec).notes for spec in specs] == [[]] * len(specs)


def test_the_command_reports_all_in_order_and_builds_nothing(tmp_path):
    spec = (
        entry("client", "./client", 'baseaddr = "0x1"', "prority = 1", 'memory = "8K"')
        + entry("app", "./app", "deps = [", '"server",', '"gone",', "]")
        + SERVER
    )
    write_project(tmp_path, spec, {"interfaces/odd.idl": "f(a: int)\ng();"})
    environment = os.environ | {"JANUS_CACHE": str(tmp_path / "cache")}
    done = run_janus("check", "s.toml", cwd=tmp_path, env=environment)
    assert (done.returncode, done.stdout) == (2, "")
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == [
        "s.toml:4",
        *("interfaces/odd.idl:1", "interfaces/odd.idl:2"),
        *("s.toml:1", "s.toml:5", "s.toml:6", "s.toml:12"),
        "janus",
    ]
    assert 's.toml:4: note: Janus does not need "baseaddr"' in done.stderr
    assert done.stderr.endswith("janus: 6 errors\n")
    assert [path.name for path in tmp_path.glob("cache/*/*")] == ["layouts"]


LINK_FAILURES = {
    "no header": (
        {"app/main.c": "long adder_unused(void);\nint main() { adder_unused(); }"},
        ["without #include <interfaces/adder.h>", 'add "server" to its deps'],
    ),
    "no body": ({"server/serve.c": ""}, ["does not define serve_adder_unused"]),
    "anything else": (
        {"app/main.c": "void gone(void);\nint main() { gone(); }"},
        ['it uses gone, which neither its sources nor its "libraries" define (at main.c:2)'],
    ),
}


@pytest.mark.parametrize("case", LINK_FAILURES)
def test_a_build_shows_no_raw_linker_error(tmp_path, capfd, case):
    files, expected = LINK_FAILURES[case]
    message = refusal(write_project(tmp_path, APP + SERVER, files), build_programs)
    assert all(each in message for each in expected)
    assert not re.search("undefined|collect2|ld:", message + capfd.readouterr().err)
