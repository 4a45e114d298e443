"""One bad spec for each error. Each must give that error, at its line, and no other."""

import os

import pytest

from composer.spec import source_files
from tests.composer.projects import entry, refusal, space, write_project

APP = entry("app")
SERVER = entry("server", "./server")
SCHED = '[[components]]\nname = "sched"\n'
NIC = entry("nic", "./app", 'grants = ["nic"]')


def app(*lines):
    return entry("app", "./app", *lines)


BAD_SPECS = {
    "empty": ("", "s.toml:1: the spec has no components"),
    "binary": (b"\x7fELF\0\0", "s.toml:1: not a text file"),
    "latin-1": (APP.encode() + b"# caf\xe9\n", "s.toml:4: not valid text"),
    "too large": ("#" * (1 << 21), "s.toml: larger than the limit of 1 MiB"),
    "syntax": (app("memory = 16M"), "s.toml:4:12: not valid TOML"),
    "no quotes": (app("memory = 16M"), "text and sizes go in quotes"),
    "curly quotes": (app("memory = \u201c16M\u201d"), "use straight quotes"),
    "no-break space": (app("count =\xa02"), "it holds a special space"),
    "backslash": (entry("a", ".\\\\app"), "write / between folders"),
    "misspelled folder": (entry("a", "./sever"), 'did you mean "./server"?'),
    "item on a later line": (app("grants = [", '"nic", # ]', '"nik",', "]"), ":6: unknown grant"),
    "key of an inner table": (app("deps = [", '{srv = "sched", hold = true}]'), ":5: unknown key"),
    "key after a long string": (
        '[system]\ndescription = """\n[[components]]\nx = 1\n"""\nx = 1\n' + APP,
        ':6: unknown key "x"',
    ),
    "nesting": ("a = " + "[" * 5000, "s.toml:1: lists or tables are nested too deeply"),
    "digits": (app("count = " + "9" * 5000), "s.toml:4: a number has too many digits"),
    "unknown table": (APP + "[sytem]", ':4: unknown key "sytem"; did you mean "system"?'),
    "another's key": (app('args = ["-v"]'), ':4: unknown key "args"; did you mean "command"?'),
    "unknown key": (app("prority = 3"), ':4: unknown key "prority"; did you mean "priority"?'),
    "unknown system key": ("[system]\npublsh = []\n" + APP, ':2: unknown key "publsh"; did'),
    "single brackets": ('[components]\nname = "a"', ":1: " + '"components" must be a list of'),
    "no name": ('[[components]]\nimg = "./app"', ':1: "name" is missing'),
    "no img": (APP + '[[components]]\nname = "b"', ':4: "img" is missing'),
    "wrong type": (app('priority = "high"'), ':4: "priority" must be a whole number, not a string'),
    "boolean number": (app("threads = true"), ':4: "threads" must be a whole number, not true'),
    "string for list": (app('deps = "server"'), ':4: "deps" must be a list, not a string'),
    "wrong item": (app("deps = [1]"), ':4: each of "deps" must be a string or a table'),
    "odd name": (entry("a b"), ':2: "a b" is no name'),
    "long name": (entry("a" * 33), "is no name: use up to 32"),
    "long replica name": (entry("a" * 30, "./app", "count = 11"), '-10" is longer than 32 bytes'),
    "duplicate name": (APP + APP, ':5: the name "app" is taken, at s.toml:1'),
    "replica's name": (app("count = 2") + entry("app-1"), ':6: the name "app-1" is taken'),
    "constructor": (entry("constructor"), ":2: the constructor is implied"),
    "scheduler count": (SCHED + "count = 2", ":3: the scheduler cannot"),
    "scheduler deps": (
        SERVER + SCHED + 'deps = ["server"]',
        ':6: the scheduler cannot have "deps"',
    ),
    "scheduler restart": (SCHED + 'on_fault = "restart"', ':3: the scheduler cannot have "on_f'),
    "scheduler unscanned": (SCHED + "scan = false", ':3: the scheduler cannot have "scan"'),
    "dispatch": (
        '[system]\ndispatch = "fast"\n' + APP,
        ':2: "dispatch" must be one of "protected"',
    ),
    "on_fault": (app('on_fault = "retry"'), ':4: "on_fault" must be one of "stop", "restart", "h'),
    "too many threads": (
        app("count = 5", "threads = 13107"),
        ':5: the components\' "threads" add up to 65537, and a system can have 65533',
    ),
    "too many regions": (app("count = 2", "regions = 32768"), '"regions" add up to 65536'),
    "unscanned with others": (
        app("scan = false") + SERVER + space("s", ["app", "server"]),
        ':4: with scan = false, "app" needs an address space for itself alone, but "s" holds other',
    ),
    "unscanned child": (
        app("scan = false") + SERVER + space("s", ["server"]) + space("t", ["app"], "s"),
        '"t" has a parent',
    ),
    "unscanned parent": (
        app("scan = false") + SERVER + space("s", ["app"]) + space("t", ["server"], "s"),
        '"s" is a parent',
    ),
    "scheduler budget": (SCHED + "cores = [1]", ':3: the scheduler cannot have "cores"'),
    "no cores": (app("cores = []"), ':4: "cores" must name at least one core'),
    "absurd core": (app("cores = [64]"), ':4: each of "cores" must be from 0 to 63'),
    "missing core": ("[system]\ncores = 2\n" + app("cores = [2]"), ":6: there is no core 2"),
    "budget alone": (app('budget = "1ms"'), ':4: "budget" needs a "period" too'),
    "period alone": (app('period = "1ms"'), ':4: "period" needs a "budget" too'),
    "budget in percent": (app('budget = "20%"', 'period = "1s"'), ':4: "budget" must be a time'),
    "tiny budget": (app('budget = "1us"', 'period = "1s"'), ':4: "budget" must be from 10us to'),
    "long budget": (app('budget = "1.5s"', 'period = "1s"'), ':4: "budget" cannot be longer'),
    "unknown policy": ('[system]\npolicy = "efd"\n' + APP, ':2: Janus ships no policy "efd"'),
    "missing policy": ('[system]\npolicy = "./p.c"\n' + APP, ':2: "./p.c" is no file'),
    "policy for another scheduler": (
        '[system]\npolicy = "edf"\n' + entry("sched"),
        ':2: "policy" is for the scheduler that Janus ships',
    ),
    "unknown partner": (app('ipc = ["ap"]'), ':4: there is no component "ap"; did you mean'),
    "implied partner": (app('ipc = ["sched"]'), ':4: "sched" takes no rendezvous'),
    "scheduler param": (
        SCHED + "params = {quantum = 5}",
        ':3: the scheduler has no param "quantum"',
    ),
    "shipped param": (
        entry("m", "memcached", 'params = {option = "-m 16"}'),
        ':4: memcached has no param "option"; did you mean "options"?',
    ),
    "param of one that takes none": (
        entry("t", "memcached-tenant", "params = {port = 1}"),
        ':4: memcached-tenant has no param "port"; it takes none',
    ),
    "short quantum": (SCHED + "params = {quantum_us = 9}", "a whole number from 10 to 60000000"),
    "odd quantum": (SCHED + 'params = {quantum_us = "1_000"}', "must be a whole number from 10"),
    "no folder": (entry("a", "./gone"), ':3: "./gone" is no folder'),
    "NUL in img": (entry("a", r"./a\u0000"), r':3: "./a\x00" is no folder'),
    "not shipped": (entry("a", "schedd"), 'ships no component "schedd"; did you mean "sched"?'),
    "path without dot": (entry("a", "app"), 'for your folder write "./app"'),
    "priority": (app("priority = 63"), ':4: "priority" must be from 1 to 62'),
    "threads": (app("threads = 0"), ':4: "threads" must be from 1 to'),
    "count": (app("count = 1000000000"), ':4: "count" must be from 1 to 65535'),
    "too many": (app("count = 65534"), ":4: too many components: the limit is 65535"),
    "size": (app('memory = "lots"'), ':4: "memory" must be a size such as'),
    "tiny size": (app("memory = 16"), ':4: "memory" must be from 4K to'),
    "huge stack": (app('stack = "1G"'), ':4: "stack" must be from 4K to'),
    "unknown dep": (SERVER + app('deps = ["srver"]'), ':7: there is no component "srver"; did'),
    "dep serves nothing": (APP + entry("b", "./app", 'deps = ["app"]'), "implements no interface"),
    "dep on replicas": (
        SERVER + "count = 2\n" + app('deps = ["server"]'),
        ':8: "server" has replicas: depend on one, such as "server-0"',
    ),
    "dep's interface": (
        SERVER + app('deps = [{srv = "server", interface = "ader"}]'),
        ':7: "server" does not implement "ader"; did you mean "adder"?',
    ),
    "dep on itself": (SERVER + 'deps = ["server"]', ":4: deps form a cycle: server -> server"),
    "cycle": (
        "".join(entry(a, "./server", f'deps = ["{b}"]') for a, b in ("ab", "bc", "ca")),
        ":4: deps form a cycle: a -> b -> c -> a",
    ),
    "unknown interface": (app('implements = ["nick"]'), ':4: there is no interface "nick"; did'),
    "reserved interface": (app('implements = ["sched"]'), ':4: only the component "sched" can'),
    "unknown grant": (app('grants = ["counter"]'), ':4: unknown grant "counter"; did you mean'),
    "two readers of the console": (
        app('grants = ["console"]', "count = 2"),
        ':4: "console" is already granted to "app-0"',
    ),
    "two NICs": (NIC + app('grants = ["nic"]'), ':8: "nic" is already granted to "nic"'),
    "ports without NIC": (app("ports = [80]"), ':4: "ports" needs a component with grants'),
    "port range": (NIC + app("ports = [65536]"), ':8: each of "ports" must be from 1 to 65535'),
    "replicas' ports": (NIC + app("ports = [65535]", "count = 2"), ":8: 2 replicas need ports"),
    "port clash": (
        entry("nic", "nicmgr", 'grants = ["nic"]')
        + app("ports = [80]", "count = 3", 'deps = ["nic"]')
        + entry("b", "./app", "ports = [82]", 'deps = ["nic"]'),
        ':14: port 82 is already granted to "app-2"',
    ),
    "publish": ('[system]\npublish = ["80"]\n' + APP, ':2: cannot publish "80"'),
    "publish twice": ('[system]\npublish = ["1:2", "1:3"]\n' + NIC, "port 1 is published twice"),
    "publish without NIC": ('[system]\npublish = ["1:2"]\n' + APP, ':2: "publish" needs a comp'),
    "publish unlike ranges": ('[system]\npublish = ["1-3:1-2"]\n' + APP, "side has 3 ports, and"),
    "publish backwards": ('[system]\npublish = ["3-1:3-1"]\n' + APP, "from its lowest port"),
    "param type": (app("params = {a = [1]}"), ':4: the param "a" must be a string, a number'),
    "param name": (app('params = {"a=b" = 1}'), ':4: the param "a=b" needs a name'),
    "param NUL": (app(r'params = {a = "\u0000"}'), ':4: the param "a" holds a NUL'),
    "param number": (app("params = {a = 0x" + "f" * 9000 + "}"), "does not fit 64 bits"),
    "keyspace without memcached": (app('keyspace = "a"'), ':4: "keyspace" needs a memcached'),
    "keyspace that is no name": (app('keyspace = ""'), ':4: "" is no name'),
    "param reserved": (app('params = {"janus.ports" = ""}'), '"janus.ports" is reserved'),
    "param twice": (
        app('params = [{key = "a", value = "1"}, {key = "a", value = "2"}]'),
        ':4: the param "a" is given twice',
    ),
    "param without value": (app('params = [{key = "a"}]'), ':4: "value" is missing'),
    "params size": (app(f'params = {{a = "{"x" * 70000}"}}'), "larger than the limit of 64K"),
    "space twice": (APP + space("s", ["app"]) + space("s", ["sched"]), ':8: the name "s" is taken'),
    "empty space": (APP + space("s", []), ':6: the address space "s" lists no components'),
    "unknown member": (APP + space("s", ["ap"]), ':6: there is no component "ap"; did you mean'),
    "constructor placed": (APP + space("s", ["constructor"]), ":6: the constructor has an address"),
    "two spaces": (
        APP + space("s", ["app"]) + space("t", ["app"]),
        ':9: "app" is already in the address space "s"',
    ),
    "unknown parent": (APP + space("top", ["app"], "tp"), ':7: there is no address space "tp"'),
    "parent cycle": (
        APP + space("s", ["app"], "t") + space("t", ["sched"], "s"),
        ":7: parents form a cycle: s -> t -> s",
    ),
    "no keys": (app("count = 14") + space("s", ["app"]), ':7: the address space "s" has keys for'),
    "no keys below": (
        app("count = 13") + SERVER + space("s", ["app"]) + space("t", ["server"], "s"),
        '"t" has keys for 0 components, not 1 (the spaces above it use 14)',
    ),
}

BAD_FOLDERS = {
    "unknown key": ("cflag = []", 'app/component.toml:1: unknown key "cflag"; did you mean'),
    "grants": ('grants = ["nic"]', 'app/component.toml:1: unknown key "grants"'),
    "syntax": ("cflags = -O2", "app/component.toml:1:10: not valid TOML"),
    "library": ('libraries = ["../x"]', 'app/component.toml:1: unknown library "../x"'),
    "include": ('include = ["gone"]', 'app/component.toml:1: there is no folder "gone"'),
    "line break": (r'cflags = ["-DA\nb"]', "holds a line break"),
    "package": ('[upstream]\npackage = "-o"', 'app/component.toml:2: unknown package "-o"'),
}


@pytest.mark.parametrize("case", BAD_SPECS)
def test_bad_spec(tmp_path, case):
    spec, expected = BAD_SPECS[case]
    [message] = refusal(write_project(tmp_path, spec)).splitlines()
    assert expected in message


@pytest.mark.parametrize("case", BAD_FOLDERS)
def test_bad_component_file(tmp_path, case):
    text, expected = BAD_FOLDERS[case]
    [message] = refusal(write_project(tmp_path, APP, {"app/component.toml": text})).splitlines()
    assert expected in message


def test_folder_without_sources(tmp_path):
    spec = write_project(tmp_path, entry("a", "./docs"), {"docs/README": ""})
    assert refusal(spec) == 's.toml:3: "./docs" holds no .c, .s, .S or .asm file'


def test_folder_with_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(source_files, "MAX_FOLDER_ENTRIES", 200)
    spec = write_project(tmp_path, APP, {f"app/{number}.h": "" for number in range(200)})
    assert refusal(spec) == "app: more than 200 files for one component"


def test_specs_that_are_no_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    assert refusal(tmp_path / "gone") == "gone: No such file or directory"
    assert refusal(tmp_path / "pipe") == "pipe: not a regular file"
    assert refusal(tmp_path / "folder") == "folder: not a regular file"


def test_all_errors_come_at_once(tmp_path):
    spec = app("colour = 1", "priority = 0", 'deps = ["gone"]') + SERVER + space("s", ["x"])
    lines = refusal(write_project(tmp_path, spec, {"server/adder.idl": "add(a: u65)"})).splitlines()
    places = {line.split(": ")[0] for line in lines}
    assert places == {"s.toml:4", "s.toml:5", "s.toml:6", "s.toml:12", "server/adder.idl:1"}


def test_each_cycle_is_reported(tmp_path):
    spec = "".join(entry(a, "./server", f'deps = ["{b}"]') for a, b in ("ab", "ba", "cd", "dc"))
    lines = refusal(write_project(tmp_path, spec)).splitlines()
    assert [line.split("cycle: ")[1] for line in lines] == ["a -> b -> a", "c -> d -> c"]


def test_a_flood_of_errors_is_cut_short(tmp_path):
    spec = app(*(f"key{number} = 1" for number in range(20000)))
    lines = refusal(write_project(tmp_path, spec)).splitlines()
    assert len(lines) == 51
    assert lines[-1].startswith("too many errors")
