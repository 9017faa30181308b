import pytest

from tests.support.clouds.aws import FakeAws


@pytest.fixture(scope="session")
def aws():
    with FakeAws() as aws:
        yield aws
