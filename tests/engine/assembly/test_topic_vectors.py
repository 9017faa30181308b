"""A recipe's fixed queries are embedded once, and a failing provider does not stop a request."""

import uuid

import pytest

from tests.support.agency import add_contract, context
from tests.support.api import Api, wait_for
from tests.support.providers import FakeOpenAI

MODEL = "openai:small@384"


@pytest.fixture(scope="module")
def indexed(databases):
    with (
        FakeOpenAI() as provider,
        databases.migrated() as database,
        Api(database, cron=False, **provider.settings) as api,
    ):
        api.set_model(MODEL, "knowledge")
        api.provider, api.contract = provider, add_contract(database, "Acme")
        database.execute(
            "insert into compass_notes (contract_id, content) values (%s, %s), (%s, %s)",
            [api.contract, "Team capacity is low.", api.contract, "Unrelated wording."],
        )
        api.wait_until_idle()
        wait_for_topics(api)
        yield api


def wait_for_topics(api):
    wait_for(lambda: not api.database.rows("select * from groundwell.unembedded_topics()"))


def ask(api, recipe, token=None, **fields):
    """The reply, and the texts that were embedded for it."""
    before = len(api.provider.embedded)
    reply = context(api, recipe, token, contractId=api.contract, **fields)
    return reply, api.provider.embedded[before:]


def texts(reply):
    return {passage["text"] for passage in reply["relevantContext"]}


def test_the_worker_embeds_each_topic_once_and_a_request_embeds_only_its_query(indexed):
    queries = indexed.database.column("select query from groundwell.recipe_topics")
    assert [indexed.provider.embedded.count(query) for query in queries] == [1] * 27
    reply, embedded = ask(indexed, "plan")
    assert embedded == []
    # No topic shares a word with it, so only a vector can have found it.
    assert "Unrelated wording." in texts(reply)
    assert ask(indexed, "plan", query="holidays")[1] == ["holidays"]


def test_a_new_recipe_is_embedded_without_a_request(indexed):
    indexed.database.execute(
        """select groundwell.define_recipe('new', topics => '[{"name": "a", "query": "novel"}]')"""
    )
    wait_for_topics(indexed)
    assert indexed.provider.embedded.count("novel") == 1
    assert ask(indexed, "new")[1] == []


def test_callers_cannot_write_a_topics_vector(indexed):
    arguments = {"p_model": MODEL, "p_query": "novel", "p_embedding": str([1] * 384)}
    for token in (indexed.anon_key, indexed.token(uuid.uuid4())):
        assert (
            indexed.rpc("groundwell_store_topic_vector", arguments, token).json()["code"] == "42501"
        )


def test_without_stored_vectors_an_outage_degrades_and_then_a_process_embeds_once(indexed):
    indexed.database.execute("update groundwell.topic_vectors set embedding = null")
    assert ask(indexed, "plan", indexed.token(uuid.uuid4()))[1] == []

    indexed.provider.fail(indexed.provider.outage())
    reply, _ = ask(indexed, "plan")
    assert texts(reply) == {"Team capacity is low."}
    assert "keywords only" in reply["freshness"]["degraded"]
    assert not reply["freshness"]["fresh"]

    indexed.provider.recover()
    assert len(ask(indexed, "plan")[1]) == 5
    reply, embedded = ask(indexed, "plan")
    assert (embedded, reply["freshness"]["fresh"]) == ([], True)
