"""One caller's spending on embedding and reranking is bounded, on every route."""

from types import SimpleNamespace
from uuid import uuid4

import jwt
import pytest

from groundwell.engine.search import spending
from tests.support.api import Api
from tests.support.providers import FakeOpenAI
from tests.support.providers.reranker import FakeReranker

SCHEMA = """
update groundwell.collections set max_anon_query_characters = 20000;
create table articles (id int primary key, body text);
insert into articles values (1, 'The ledger is closed monthly.'), (2, 'A ledger lists payments.');
grant select on articles to anon, authenticated, service_role;
select groundwell.watch('articles', content_column => 'body');
create function echo(p_words text) returns jsonb language sql stable
  return jsonb_build_object('asked', jsonb_build_object('words', p_words));
grant execute on function echo to anon, authenticated;
select groundwell.define_recipe('echo', records => 'echo', scoped => false,
  topics => '[{"name": "echoed", "query": "{{asked.words}}"}]');
"""
LONG = "ledger ".ljust(19_000, "x")


@pytest.fixture(scope="module")
def world(databases):
    with databases.migrated() as database, FakeOpenAI() as provider, FakeReranker() as reranker:
        database.drop_stored_queries()
        with Api(database, cron=False, **provider.settings, **reranker.settings) as api:
            api.set_model("openai:text-embedding-3-small@32")
            database.execute(SCHEMA)
            api.wait_until_idle()
            yield SimpleNamespace(api=api, provider=provider, reranker=reranker)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(spending, "time", SimpleNamespace(monotonic=lambda: clock.now))
    yield clock
    spending._buckets.clear()


def ask(world, token, route="/search", **body):
    response = world.api.post(f"assemble-context{route}", body or {"query": LONG}, token)
    assert response.status_code == 200, response.text
    return response.json()


def served(world, tokens, **request):
    """For each token in turn, whether its request got the model."""
    return [ask(world, token, **request)["freshness"]["degraded"] is None for token in tokens]


@pytest.mark.parametrize(
    "request_",
    [
        {"query": LONG},
        {"query": LONG, "mode": "vector"},
        {"route": "/why", "query": LONG, "sourceId": "1"},
        {"route": "", "query": LONG},
        {"route": "", "recipe": "echo", "params": {"words": "ledger"}, "query": LONG},
    ],
    ids=["search", "vector", "why", "context", "recipe"],
)
def test_anon_gets_keywords_past_the_default_budget(world, request_):
    assert served(world, [world.api.anon_key] * 4, **request_) == [True, True, True, False]
    reply = ask(world, world.api.anon_key)
    assert "GROUNDWELL_MAX_EMBEDDED_CHARACTERS_PER_MINUTE" in reply["freshness"]["degraded"]
    assert [hit["similarity"] for hit in reply["hits"]] == [None, None]


def test_a_spent_budget_reaches_no_provider_and_refills_with_time(world, clock):
    anon = world.api.anon_key
    assert served(world, [anon], query="ledger".ljust(20_000, "x")) == [True]
    for _ in range(2):
        ask(world, anon, query="y" * 20_000)
    sent = len(world.provider.requests)
    assert served(world, [anon], query="ledger") == [False]
    assert served(world, [anon], route="", recipe="echo", params={"words": "ledger"}) == [False]
    assert len(world.provider.requests) == sent
    clock.now += 20
    assert served(world, [anon] * 2) == [True, False]


def test_a_budget_belongs_to_a_user_and_visitors_share_one(world):
    api, user = world.api, str(uuid4())
    refreshed = [api.token(user, session_id=str(n)) for n in range(4)]
    visitors = [api.token(str(uuid4()), is_anonymous=True) for _ in range(3)]
    assert served(world, refreshed) == [True, True, True, False]
    assert served(world, [*visitors, api.anon_key]) == [True, True, True, False]
    assert served(world, [api.token(str(uuid4())), *[api.service_key] * 4]) == [True] * 5


def test_a_token_that_the_database_refuses_spends_nothing(world):
    user, sent = str(uuid4()), len(world.provider.requests)
    for claims in ({"role": "service_role"}, *[{"role": "authenticated", "sub": user}] * 3):
        unsigned = jwt.encode(claims, "not the secret of this project at all")
        assert (
            world.api.post("assemble-context/search", {"query": LONG}, unsigned).status_code == 401
        )
    assert len(world.provider.requests) == sent
    assert served(world, [world.api.token(user)]) == [True]


def test_reranking_has_its_own_budget(world):
    anon, request = world.api.anon_key, {"query": LONG, "mode": "keyword", "rerank": True}
    # Each request has the reranker read the query with both passages.
    assert served(world, [anon] * 16, **request) == [True] * 15 + [False]
    assert len(world.reranker.requests) == 15
    reply = ask(world, anon, query=LONG, rerank=True)
    assert "not reranked" in reply["freshness"]["degraded"]
    assert [hit["similarity"] is not None for hit in reply["hits"]] == [True, True]


def test_a_request_larger_than_the_budget_passes_once_and_is_paid_off(world, clock):
    world.api.configure(max_embedded_characters_per_minute=9500)
    try:
        outcomes = []
        for clock.now in (0, 119, 120):
            outcomes += served(world, [world.api.anon_key])
    finally:
        world.api.configure(max_embedded_characters_per_minute=60_000)
    assert outcomes == [True, False, True]
