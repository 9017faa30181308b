"""Searches on a real streaming replica, which lags when its replay is paused."""

import itertools
import math
import random
import socket

import pytest

from groundwell.admin.doctor.replica import check_replica
from groundwell.engine.store.replica import Replica
from groundwell.engine.store.search import Question
from groundwell.local.ports import url_of
from tests.support.api import Api
from tests.support.memos import AUTHOR, STRANGER, Memos
from tests.support.providers import FakeOpenAI
from tests.support.replica import streaming_replica

CLIENTS = itertools.count(1)
KEEPER = "The lighthouse keeper trims the lamp."


@pytest.fixture(scope="module")
def world(databases):
    with databases.migrated() as database, FakeOpenAI() as openai:
        database.drop_stored_queries()
        with Api(database, cron=False, **openai.settings) as api:
            memos = Memos(api)
            with streaming_replica(database) as replica:
                yield memos, replica, openai


@pytest.fixture
def replica(world):
    return world[1]


@pytest.fixture
def memos(world, replica):
    memos, _, openai = world
    memos.api.configure(replica_url=replica.url)
    memos.api.set_model(openai.spec)
    memos.api.resume_functions()
    return memos


@pytest.fixture
def client(memos, replica):
    """A new tenant with one memo, which the replica has."""
    number = next(CLIENTS)
    memos.add(KEEPER, client=number, kind="note")
    memos.api.wait_until_idle()
    replica.catch_up()
    return number


def test_the_replica_answers_as_the_primary_does_at_1536_dimensions(memos, replica, client):
    project = memos.database.value("insert into projects (name) values ('p') returning id::text")
    memos.database.execute(
        "insert into project_files (project_id, path, content) values (%s, 'lamp.py', %s)",
        [project, "def trim_lamp():\n    return 'lighthouse'\n"],
    )
    memos.add("Lamp oil & wicks cost 5% more, café or not.", client=client, kind="price")
    memos.api.wait_until_idle()
    replica.catch_up()
    query = 'lamp & "oil", 5% + café?'
    searches = [
        {"projectId": project, "query": query},
        {"contractId": client, "query": query, "mode": "vector"},
        {"contractId": client, "query": query, "mode": "keyword", "sourceType": "note"},
    ]
    for search in searches:
        there, here = (
            memos.api.post("assemble-context/search", search | {"waitMs": wait}).json()["hits"]
            for wait in (0, 1)
        )
        assert there
        assert there == [hit | {"score": pytest.approx(hit["score"], abs=1e-3)} for hit in here]
    assert replica.statuses == [200] * len(searches)


def test_a_packed_vector_keeps_its_direction(memos):
    seeded = random.Random(6)
    for width in (1, 2, 3, 1536):
        vector = [seeded.gauss(0, 1) for _ in range(width)]
        packed = Question(None, vector, "model", {}).as_parameters()["p_embedding"]
        read = memos.database.value("select groundwell.read_vector(%s)::real[]", [packed])
        unit = [value / math.hypot(*vector) for value in vector]
        assert [value / math.hypot(*read) for value in read] == pytest.approx(unit, abs=1e-4)


def test_a_lagging_replica_keeps_policies_and_withholds_as_of_its_snapshot(memos, replica, client):
    def search(user=AUTHOR):
        return memos.search("lighthouse", client=client, user=user, wait=0)

    edited = memos.add("The lighthouse is red.", client=client)
    memos.add("The lighthouse is for sale.", client=client, author=STRANGER)
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    memos.edit(edited, "The lighthouse is white.")
    replica.fall_behind()
    memos.api.resume_functions()
    memos.api.wait_until_idle()

    # The replica has the edit but not its new index, so it must return neither the old nor the new
    # text.
    lagging = search()
    assert [hit["text"] for hit in lagging["hits"]] == [KEEPER]
    assert (lagging["freshness"]["fresh"], lagging["freshness"]["pending"]) == (False, 1)
    assert [hit["text"] for hit in search(STRANGER)["hits"]] == ["The lighthouse is for sale."]
    assert replica.statuses == [200, 200]

    memos.database.execute("delete from memos where client_no = %s and kind = 'note'", [client])
    replica.catch_up()
    assert [hit["text"] for hit in search()["hits"]] == ["The lighthouse is white."]


def test_a_request_that_waits_uses_only_the_primary(memos, replica, client):
    replica.fall_behind()
    memos.add("Ferries leave at dawn.", client=client)
    assert memos.texts("ferries", client=client, mode="keyword") == ["Ferries leave at dawn."]
    assert replica.statuses == []
    assert memos.texts("ferries", client=client, mode="keyword", wait=0) == []


def test_a_query_too_long_for_a_url_goes_to_the_primary(memos, replica, client):
    assert memos.texts("lighthouse " * 500, client=client, wait=0) == [KEEPER]
    assert replica.statuses == []


def test_a_replica_that_is_behind_a_switch_is_passed_over(memos, replica, client):
    memos.api.stop_functions()
    memos.api.set_model("openai:text-embedding-3-small@64")
    replica.fall_behind()
    memos.api.resume_functions()
    memos.api.wait_until_idle()
    memos.database.execute("select groundwell.sweep()")
    assert memos.texts("lighthouse keeper", client=client, mode="vector", wait=0) == [KEEPER]
    assert replica.statuses == [409]


def test_a_replica_that_is_down_is_tried_once_and_doctor_names_it(memos, replica, client, log):
    def finding(url):
        key = memos.api.service_key
        return next(check_replica(Replica(url, key, key, 8000)))

    # Bind a port without listening on it, so that connections to it are refused.
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        url = url_of(down.getsockname()[1])
        memos.api.configure(replica_url=url)
        for _ in range(2):
            assert memos.texts("lighthouse", client=client, wait=0) == [KEEPER]
        assert sum("replica_passed_over" in line for line in log()) == 1
        assert "lighthouse" not in "".join(log())
        assert "ConnectError" in finding(f"{url}/").message
    assert finding(replica.url).status == "ok"
