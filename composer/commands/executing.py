"""`janus exec`: builds an instance for a command, boots it, and stands in for that command.

The command and its variables reach the instance once it runs. So one cached image serves every
command, and holds no secret of theirs.
"""

import io
import json
import os
import re
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path

from composer.build.progress import StepFailed
from composer.commands.running import TIMEOUT_STATUS, TimeIsUp, time_limit
from composer.debug.instances import ending_gently
from composer.debug.relay.session import Session, choose_streams
from composer.debug.start import start_observed
from composer.errors import JanusError
from composer.files import unique_name, write_if_changed
from composer.image.assemble import BuiltSystem, build_image
from composer.paths import cache_dir
from composer.plan.executable import COMMAND_TO_COME, DEFAULT_PATH, is_whole
from composer.plan.overlay import Overlay
from composer.plan.pools import host_bytes
from composer.plan.system import System, read_system
from composer.run import qemu
from composer.run.console import ConsoleFilter
from composer.run.programs import RunningPrograms
from composer.run.qemu.accelerator import choose_accelerator
from composer.spec.mounts import normal
from composer.spec.problems import BadFiles, near_path, quoted
from composer.terminal import remark

_NAME = "janus"  # the instance's, and so its host name
_USUAL_MIB = 4096
_FLAGS_BY_KEY = {
    '"packages"': "--package",
    '"files"': "--file",
    '"oci"': "--oci",
    '"memory"': "--memory",
    " (paths count from the spec)": "",
}


@dataclass(frozen=True)
class Order:
    command: Sequence[str]
    packages: Sequence[str]
    image: str | None
    files: Sequence[tuple[str, str]]  # the host's name, and the instance's
    variables: Mapping[str, str]
    folder: str | None
    memory: str | None
    cores: int
    mpk: bool
    timeout: float | None
    strace: bool


def execute(order: Order) -> int:
    streams = choose_streams()
    if not order.command and not order.image:
        raise JanusError("name a command, as in: janus exec -- uname -a")
    qemu.find_qemu()
    with _in_terms_of_flags(), _quiet_unless_on_terminal():
        spec = _write_spec(order, has_base=_needs_base(order))
        system, built = _build(spec)
    params = _params(order, system, has_terminal=any(map(os.isatty, range(3))))
    machine = qemu.Machine(
        built.image, built.memory_mib, choose_accelerator(), order.cores, order.mpk
    )
    with ExitStack() as stack:
        programs = stack.enter_context(closing(RunningPrograms(built.programs)))
        observed = stack.enter_context(
            start_observed(
                spec, system, built, programs, None, lambda _: None, machine, is_updatable=False
            )
        )
        session = Session(observed, _NAME, system.ids()[_NAME], programs.first[_NAME], streams)
        try:
            with (
                time_limit(order.timeout),
                ending_gently(system, programs.current, observed.door, session.remark) as ending,
            ):
                status = session.run(params, ConsoleFilter(programs.first), order.strace)
        except TimeIsUp:
            remark(f"janus: timeout: stopped the command after {order.timeout:g} s")
            return TIMEOUT_STATUS
    if fatal := status & 0x7F:
        return 128 + (ending.signal if ending.signal and fatal == signal.SIGTERM else fatal)
    return status >> 8 & 0xFF


@contextmanager
def _quiet_unless_on_terminal() -> Iterator[None]:
    held = io.StringIO()
    try:
        with redirect_stderr(sys.stderr if sys.stderr and sys.stderr.isatty() else held):
            yield
    except StepFailed as failure:
        if held.getvalue():
            remark(failure.output)
        raise


@contextmanager
def _in_terms_of_flags() -> Iterator[None]:
    """The user has never seen the spec."""
    try:
        yield
    except BadFiles as error:
        text = re.sub(r"(?m)^.*?exec\.toml(:\d+)*: ", "", str(error))
        for key, flag in _FLAGS_BY_KEY.items():
            text = text.replace(key, flag)
        raise JanusError(text) from error


def _needs_base(order: Order) -> bool:
    """Whether it gets Debian's essential packages: unless its own files can start the command."""
    if order.packages or not order.files:
        return not order.image
    if order.image or any(normal(guest) == "/" for _, guest in order.files):
        return False
    files = Overlay(read_system(_write_spec(order, has_base=False)).mounts[_NAME])
    path = order.variables.get("PATH", DEFAULT_PATH)
    return not is_whole(files, order.command[0], path, normal(order.folder or "/"))


def _write_spec(order: Order, has_base: bool) -> Path:
    keys = {
        "name": _text(_NAME),
        "img": _text("linux"),
        "memory": _text(order.memory or f"{min(_USUAL_MIB, host_bytes() >> 21)}M"),
        "cores": str(list(range(order.cores))),
        "on_fault": _text("halt"),
    }
    if order.command:
        keys["command"] = f"[{_text(COMMAND_TO_COME)}]"
    if has_base:
        keys["packages"] = f"[{', '.join(map(_text, sorted(set(order.packages))))}]"
    if order.image:
        keys["oci"] = _text(os.path.join(os.getcwd(), order.image))
    files = {}
    for host, guest in order.files:
        if not os.path.exists(host):
            raise JanusError(f"--file: there is no {quoted(host)}{near_path(host, Path())}")
        if guest in files:
            raise JanusError(f"--file has {quoted(guest)} twice")
        files[guest] = f"{_text(guest)} = {_text(str(Path(host).absolute()))}"
    keys["files"] = f"{{{', '.join(files.values())}}}"
    text = "[[components]]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
    path = cache_dir() / "generated" / unique_name("project", text) / "exec.toml"
    write_if_changed(path, text)
    return path


def _text(value: str) -> str:
    """As TOML."""
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise JanusError(f"{value!a} is not UTF-8, as names in flags must be") from error
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _build(spec: Path) -> tuple[System, BuiltSystem]:
    systems = []

    def add_relay(system: System) -> System:
        instance = system.components[_NAME]
        assert instance.recipe
        recipe = replace(instance.recipe, ldflags=("-Wl,-u,relay_room",), variant=("relay",))
        components = system.components | {_NAME: replace(instance, recipe=recipe)}
        systems.append(replace(system, components=components))
        return systems[0]

    built = build_image(spec, adjust=add_relay)
    return systems[0], built


def _params(order: Order, system: System, has_terminal: bool) -> bytes:
    instance = system.components[_NAME]
    params = dict(instance.params)
    if has_terminal and "TERM" in os.environ:
        params["TERM"] = os.environ["TERM"]
    params |= order.variables
    if order.folder:
        params["janus.folder"] = os.path.join(params.get("janus.folder", "/"), order.folder)
    if order.strace:
        params["janus.strace"] = "1"
    words = (*instance.command[:-1], *order.command) if order.command else instance.command
    pairs = [*params.items(), *(("", word) for word in words)]
    return b"".join(os.fsencode(f"{name}={value}\0") for name, value in pairs)
