import pytest

from tests.support.served import Project


@pytest.fixture
def project(database):
    with Project(database) as project:
        yield project
