"""`rerank` over HTTP, with a loopback server as the reranker."""

import pytest

from tests.support.api import Api
from tests.support.commands import hosted_shell
from tests.support.projects import OUTSIDER, Project
from tests.support.providers import Reply
from tests.support.providers.reranker import FakeReranker

# The search ranks these in order, and the reranker in reverse.
FILES = {f"{n}.txt": "ledger " * (6 - n) + "filler " * n + "!" * n for n in range(6)}


@pytest.fixture(scope="module")
def server():
    with FakeReranker() as server:
        yield server


@pytest.fixture(scope="module")
def indexed(databases):
    with databases.migrated() as database, Api(database) as api:
        yield Project(api, FILES)


@pytest.fixture
def project(indexed, server):
    server.reset()
    indexed.api.configure(**server.settings, rerank_depth=4, rerank_timeout_seconds=30)
    return indexed


def search(project, **fields):
    reply = project.ask("search", **{"query": "ledger", "rerank": True} | fields)
    return "".join(hit["path"][0] for hit in reply["hits"]), reply


def test_the_first_hits_are_reordered_and_the_rest_follow(project):
    order, reply = search(project)
    assert order == "321045"
    assert [hit.get("rerankScore") for hit in reply["hits"]] == [3, 2, 1, 0, None, None]
    scores = [hit["score"] for hit in reply["hits"]]
    assert scores == sorted(scores, reverse=True)
    assert reply["freshness"]["fresh"]


def test_every_page_is_a_slice_of_one_reranked_list(project, server):
    assert [search(project, limit=3, offset=n)[0] for n in (0, 3)] == ["321", "045"]
    assert [len(sent.texts) for sent in server.requests] == [4, 4]


def test_nothing_is_sent_unless_asked_for_and_visible(project, server):
    assert search(project, rerank=False)[0] == "012345"
    assert search(project, user=OUTSIDER)[0] == ""
    assert server.requests == []


def test_knowledge_is_reranked_from_the_command_line(project, tmp_path):
    shell = hosted_shell(project.api)
    for name in ("0.txt", "3.txt"):
        (tmp_path / name).write_text(FILES[name])
    shell.run(f"ingest {tmp_path} --contract books")
    hits = shell.json("search ledger --contract books --rerank")["hits"]
    assert [hit["path"][-5:] for hit in hits] == ["3.txt", "0.txt"]
    assert shell.json(f"why ledger {hits[1]['path']} --contract books --rerank")["hit"] == 2


def results(*pairs):
    return Reply(body={"results": [{"index": n, "relevance_score": s} for n, s in pairs]})


@pytest.mark.parametrize(
    ("reply", "settings", "reason"),
    [
        (Reply(503, {"message": "Loading"}), {}, 'unavailable (HTTP 503). It said: "Loading"'),
        (Reply(400, {"detail": "Bad: ledger secret"}), {}, '(HTTP 400). It said: "Bad: …"'),
        (Reply(body=None), {}, "could not be reached"),
        (Reply(body=b"<html>secret"), {}, "not in the API's format"),
        (results((0, 1), (1, 2), (1, 3), (9, 4)), {}, "not in the API's format"),
        (results((0, 1), (1, 2), (2, 3), (3, float("nan"))), {}, "not in the API's format"),
        (None, {"rerank_api_key": "secret"}, "GROUNDWELL_RERANK_API_KEY"),
        (None, {"rerank_url": None, "rerank_model": None}, "No reranker is set"),
    ],
)
def test_a_failure_leaves_the_order_and_says_why(project, server, reply, settings, reason):
    server.fail(reply)
    project.api.configure(**settings)
    order, answer = search(project)
    assert order == "012345"
    assert reason in answer["freshness"]["degraded"]
    assert "secret" not in answer["freshness"]["degraded"]


def test_a_silent_server_is_given_up_on(project, server):
    server.hold()
    project.api.configure(rerank_timeout_seconds=0.2)
    order, answer = search(project)
    assert order == "012345"
    assert "did not answer in time" in answer["freshness"]["degraded"]
