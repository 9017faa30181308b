"""Functions refuse a database of another schema version."""

import pytest

from groundwell.engine.store.schema import SCHEMA_VERSION
from tests.support.api import Api

ROUTES = {
    "assemble-context/search": {"contractId": "00000000-0000-4000-8000-000000000001", "query": "a"},
    "knowledge-ingest": {},
}


@pytest.fixture(scope="module")
def api(databases):
    with databases.migrated() as database, Api(database, cron=False) as api:
        yield api


@pytest.mark.parametrize(
    ("step", "hint"), [(-1, "Run `groundwell db migrate`."), (1, "Deploy the functions.")]
)
def test_a_database_of_another_release_is_refused_and_the_fix_is_named(api, step, hint):
    api.database.execute(
        "create or replace function groundwell.schema_version() returns int"
        f" return {SCHEMA_VERSION + step}"
    )
    for route, body in ROUTES.items():
        reply = api.post(route, body)
        error = reply.json()["error"]
        assert (reply.status_code, error["code"], error["hint"]) == (503, "schema_mismatch", hint)
