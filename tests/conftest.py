"""Fixtures for every test. Their methods are described in tests/support/."""

import functools
import gc
import ssl

import pytest

from groundwell.engine.indexing import worker
from groundwell.local.functions import set_framework_variables
from tests.support.api import Api
from tests.support.database import Databases, temporary_cluster

pytest_plugins = ["tests.support.providers.fixtures", "tests.support.skips"]

# Every HTTP client loads the certificate authorities, for 0.1 s, and tests make many clients.
ssl.create_default_context = functools.cache(ssl.create_default_context)
# The SDKs define so many objects that each full collection takes 0.15 s.
gc.set_threshold(50_000)
# libpq reads the environment in the stack's threads, and can crash if a variable is added or
# removed at that moment. pytest would remove and add PYTEST_CURRENT_TEST between tests.
pytest.MonkeyPatch().setattr("_pytest.runner._update_current_test_var", lambda *_: None)
set_framework_variables()
# Let idle workers poll less often. Most tests end with one lingering, and each poll is an RPC.
worker._POLL_SECONDS = 0.1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector away from the imported modules, which last for the whole run."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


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
