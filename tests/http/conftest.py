import pytest

from tests.support.api import Api


@pytest.fixture(scope="module")
def api(databases):
    with databases.migrated() as database, Api(database) as api:
        yield api
