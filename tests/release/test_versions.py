"""Functions work with any database whose range of versions includes theirs."""

import pytest

from tests.support.api import Api

ROUTES = {
    "assemble-context/search": {"contractId": "00000000-0000-4000-8000-000000000001", "query": "a"},
    "knowledge-ingest": {},
}


@pytest.fixture(scope="module")
def api(databases):
    with databases.migrated() as database, Api(database, cron=False) as api:
        yield api


@pytest.fixture(scope="module")
def version(api):
    return api.database.value("select groundwell.schema_version()")


@pytest.mark.parametrize(
    ("oldest", "newest", "hint"),
    [(0, 1, None), (-1, -1, "Run `groundwell db migrate`."), (1, 1, "Deploy the functions.")],
    ids=["next release", "older", "much newer"],
)
def test_a_database_of_another_release_is_used_or_the_fix_is_named(
    api, version, oldest, newest, hint
):
    steps = {"oldest_reader": oldest, "oldest_indexer": oldest, "schema": newest}
    for name, step in steps.items():
        api.database.execute(
            f"create or replace function groundwell.{name}_version() returns int"
            f" return {version + step}"
        )
    for route, body in ROUTES.items():
        reply = api.post(route, body)
        if hint:
            error = reply.json()["error"]
            assert (reply.status_code, error["code"], error["hint"]) == (
                503,
                "schema_mismatch",
                hint,
            )
        else:
            assert reply.status_code == 200
