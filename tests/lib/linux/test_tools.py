"""What the tools on the host make of a running Linux instance."""

import pytest

from tests.composer.debug.runs import running
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import instance, program, write_spec
from tests.support import run_janus

pytestmark = needs_x86


@pytest.mark.long
def test_status_counts_its_pages_and_update_refuses(tmp_path):
    spec = write_spec(tmp_path, instance("app", program("endings"), "touch_for_ever"))
    with running(tmp_path, spec) as run:
        run.wait_for("touching")
        app = run.snapshot_when(lambda _: True)["by_name"]["app"]
        assert 128 * 4096 < app["memory_used"] < 1 << 20
        assert 2 << 20 <= app["memory_limit"] < (2 << 20) + (64 << 10)
        for name, reason in {"app": "is a Linux instance", "pager": "would end with it"}.items():
            done = run_janus("update", run.process.pid, name, env=run.environment)
            assert (done.returncode != 0, reason in done.stderr) == (True, True), done.stderr
