"""A port of a template's passes from one component to the next, who may be strangers."""

from pathlib import Path

import pytest

from tests.components.nicmgr.support.echoes import ALICE, BOB, assert_quiet
from tests.components.nicmgr.support.packets import arp, frame, udp_to
from tests.composer.projects import entry, write_project
from tests.support import booted, run_janus

SPEC = f"""
{entry("nicmgr", "nicmgr", 'grants = ["nic"]')}
{entry("app", "./app", 'deps = ["nicmgr"]', f"ports = [{BOB}]", 'creates = ["made"]')}
[[templates]]
name = "made"
deps = ["nicmgr"]
ports = [{ALICE}]
"""
# It creates the echo when it gets a packet itself.
CREATOR = """
#include <interfaces/control.h>
#include <interfaces/nic.h>
#include <janus/programs.h>
#include <stdio.h>
extern const char file[], file_end[];
int main(void)
{
    struct janus_refusal refusal;
    struct janus_region region;
    uint32_t made;
    uint8_t status;
    nic_share(4096, &region);
    puts("ready");
    while (nic_receive(region.id, 0, 4096, JANUS_FOREVER) == 0)
        continue;
    long program = janus_load_program("made", file, file_end - file, &refusal);
    return control_create_from(program, &made) || control_await_gone(made, JANUS_FOREVER, &status);
}
"""


@pytest.mark.long
def test_a_created_component_gets_no_packet_from_before_its_time(tmp_path):
    program = tmp_path / "echo.elf"
    files = {
        "app/main.c": CREATOR,
        "app/component.toml": 'libraries = ["programs"]',
        "app/file.s": ".section .rodata\n.global file, file_end\n"
        f'file: .incbin "{program}"\nfile_end:\n',
    }
    spec = write_project(tmp_path, SPEC, files)
    linked = run_janus("link", spec, "made", Path(__file__).parent / "systems/echo", "-o", program)
    assert linked.returncode == 0, linked.stderr
    with booted(spec, raw_frames=True) as system:
        system.wait_for(r"\[app\] ready")
        system.frames.receive()  # the manager announces its address
        for each in (arp("is-at"), frame(udp_to(ALICE, b"earlier")), frame(udp_to(BOB, b"go"))):
            system.frames.send(each)
        system.wait_for(r"\[made\] address")
        assert_quiet(system, ALICE)
