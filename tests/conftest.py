import pytest
from hypothesis import settings

from tests.support import systems

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile("janus", derandomize=True, deadline=None, database=None)
settings.load_profile("janus")


@pytest.fixture(scope="session", params=[True, False], ids=["gates", "no-mpk"])
def mpk(request):
    """Runs a test with gates and again on page tables alone: the two must agree."""
    return request.param


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """Shows a failed test's consoles, those of its longer-lived fixtures included."""
    report = yield
    if report.failed:
        for system in systems.recent:
            report.sections.append((f"Console of {system.title}", system.console_excerpt()))
    if call.when == "teardown":
        systems.recent[:] = [system for system in systems.recent if system.in_use]
    return report
