"""Fixtures for every test. Their methods are described in tests/support/."""

import pytest

from tests.support.api import Api
from tests.support.database import Databases, temporary_cluster

pytest_plugins = ["tests.support.providers.fixtures", "tests.support.skips"]


@pytest.fixture(scope="session")
def databases():
    """For a fixture of wider scope: `with databases.migrated() as database: yield database`."""
    with temporary_cluster() as cluster:
        yield Databases(cluster)


@pytest.fixture
def database(databases):
    """A new, migrated database with both apps, as its owner."""
    with databases.migrated() as database:
        yield database


@pytest.fixture
def blank_database(databases):
    """What a new Supabase project has, and nothing of Groundwell."""
    with databases.blank() as database:
        yield database


@pytest.fixture
def api(database):
    """The gateway, the stand-ins and the four functions over `database`, with no model."""
    with Api(database) as api:
        yield api
