import pytest

from tests.constructor.stage import play


@pytest.fixture(scope="session")
def played(mpk):
    return play(None, None, mpk=mpk, timeout=120)
