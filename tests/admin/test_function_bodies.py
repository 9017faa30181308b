"""What Supabase would object to in our functions, by extensions that have no build to test with."""

import re

import pytest

BODIES = """
select pg_get_functiondef(oid) from pg_proc
where pronamespace::regnamespace::text ~ '^(public|groundwell)' and prokind <> 'a'
"""


@pytest.fixture(scope="module")
def bodies(databases):
    with databases.migrated() as database:
        return database.column(BODIES)


def writes_without_where(body):
    """The UPDATE and DELETE statements that have no WHERE of their own."""
    body = re.sub(r"--.*", "", body)
    for start in re.finditer(
        r"(?i)\b(delete\s+from\s|update\s+[\w.%$]+(\s+\w+){0,2}\s+set\s)", body
    ):
        depth, words = 0, []
        for token in re.findall(r"[();]|\w+", body[start.end() :]):
            depth += (token == "(") - (token == ")")
            if token == ";" or depth < 0:
                break
            words += [token.lower()] * (depth == 0)
        if "where" not in words:
            yield body[start.start() : start.end() + 40]


def test_no_function_would_be_stopped_by_safeupdate(bodies):
    # Supabase loads safeupdate into API connections.
    assert [write for body in bodies for write in writes_without_where(body)] == []
    faulty = "update t x set a = (select 1 where true); with d as (delete from t) select where true"
    assert len(list(writes_without_where(faulty))) == 2


def test_no_function_takes_table_names_from_a_constant_array(bodies):
    # plpgsql_check, which `supabase db lint` runs, takes the whole array for one table's name.
    loop = r"foreach \w+ in array array\[[^;]*groundwell\.%I"
    assert [found for body in bodies for found in re.findall(loop, body)] == []
