import logging

import pytest

from tests.support.api import Api
from tests.support.memos import Memos


@pytest.fixture
def api(database):
    """An API with no cron job, and no recipes, whose topics would add calls to the provider."""
    database.drop_stored_queries()
    with Api(database, cron=False) as api:
        yield api
        api.stop_functions()


@pytest.fixture
def memos(api):
    return Memos(api)


@pytest.fixture
def log(caplog):
    """The functions' log lines so far."""
    logging.getLogger("groundwell").addHandler(caplog.handler)
    yield lambda: list({r.message: None for r in caplog.records if r.name == "groundwell"})
    logging.getLogger("groundwell").removeHandler(caplog.handler)
