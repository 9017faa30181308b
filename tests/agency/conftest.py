import pytest

from tests.support.agency import load_sample
from tests.support.api import Api


@pytest.fixture(scope="module")
def sample_api(databases):
    """The API over the indexed sample, with no model."""
    with databases.migrated() as database, Api(database) as api:
        load_sample(database)
        api.wait_until_idle()
        yield api
