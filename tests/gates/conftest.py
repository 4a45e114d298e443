import pytest

from tests.gates.stage import make_stage


@pytest.fixture
def stage():
    """The default: gates, with protected dispatch."""
    return make_stage()


@pytest.fixture(params=["protected", "direct"])
def either_dispatch(request):
    return make_stage(dispatch=request.param)


@pytest.fixture(params=["gate", "kernel", "no-mpk"])
def route(request):
    """A stage, and the path that calls are to take on it."""
    path = "gate" if request.param == "gate" else "kernel"
    return make_stage(mpk=request.param != "no-mpk"), path


@pytest.fixture
def show(capsys):
    """Prints a figure among the results."""

    def show(text):
        with capsys.disabled():
            print(f"\n{text}")

    return show
