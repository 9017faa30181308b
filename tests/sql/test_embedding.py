"""The embedding queue, through the real SDKs, against providers that misbehave."""

import json

import pytest

from groundwell.engine.models.registry import embedder_for
from tests.support.api import wait_for
from tests.support.providers import Reply, bag_of_words


def sections(count):
    return "".join(f"# Part {n}\n\n{f'Topic number{n} is here. ' * 18}\n\n" for n in range(count))


def degraded(memos):
    return wait_for(lambda: memos.status()["freshness"]["degraded"])


def let_time_pass(memos):
    memos.database.execute("update groundwell.models set retry_at = now()")
    memos.database.execute("select groundwell.sweep()")


def test_more_chunks_than_a_request_takes_each_get_their_own_vector(memos, gemini):
    memos.add(sections(101), "long.md")
    memos.api.wait_until_idle()
    assert len(gemini.embedded) == len(set(gemini.embedded)) == memos.count("chunks") >= 101
    assert {sent.status for sent in gemini.requests} == {200}
    for number in (7, 100):
        near = json.dumps(bag_of_words(f"{number} " * 9 + "topic number is here " * 9, 768))
        found = memos.database.value("select content from match_knowledge(%s, 0, 1, '1')", [near])
        assert f"number{number} " in found


def test_a_refused_batch_is_halved_and_nothing_is_lost(memos, provider):
    provider.fail(provider.error(400, "Request too large."), request=1)
    memos.add(sections(8), "long.md")
    memos.api.wait_until_idle()
    whole, first, second = (len(sent.texts) for sent in provider.requests)
    assert (first, second) == (whole // 2, whole - whole // 2)
    assert memos.status()["freshness"]["fresh"]


def test_only_new_text_is_embedded_even_after_a_revert(memos, openai):
    text = sections(6)
    number = memos.add(text, "long.md")
    memos.api.wait_until_idle()
    before = len(openai.embedded)
    for version in (text.replace("number3 is", "number3 was", 1), text):
        memos.edit(number, version)
        memos.api.wait_until_idle()
        assert len(openai.embedded) == before + 1


def test_a_rate_limit_on_the_second_batch_keeps_the_first_and_is_waited_out(memos, gemini):
    gemini.fail(gemini.rate_limit(wait=2), request=2)
    memos.add(sections(130), "long.md")
    assert "rate" in degraded(memos).lower()
    status = memos.status()
    assert 0 < status["freshness"]["unembedded"] < status["chunks"]
    assert len(gemini.requests) == 2
    memos.api.wait_until_idle()
    assert len(gemini.embedded) == memos.count("chunks")
    assert memos.status()["freshness"]["fresh"]


def test_through_a_long_outage_keywords_answer_and_afterwards_it_completes(memos, provider):
    provider.fail(provider.outage())
    memos.add("A lighthouse.")
    degraded(memos)
    failures = "select max(failures) from groundwell.models"
    for count in range(2, 8):
        wait_for(
            lambda count=count: let_time_pass(memos) or memos.database.value(failures) >= count
        )
    reply = memos.search("lighthouse", wait=0)
    assert [hit["text"] for hit in reply["hits"]] == ["A lighthouse."]
    assert (reply["freshness"]["unembedded"], reply["freshness"]["failed"]) == (1, 0)

    provider.recover()
    wait_for(lambda: let_time_pass(memos) or memos.status()["freshness"]["fresh"])


def test_garbled_replies_are_a_passing_fault(memos, provider):
    provider.fail(Reply(body=b"<html>Back soon</html>", headers={"Content-Type": "text/html"}))
    memos.add("A lighthouse.")
    assert "format" in degraded(memos)
    provider.recover()
    assert memos.status(wait=20_000)["freshness"]["fresh"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("no_credit", "credit|billing"), ("retired_model", "text-embedding-3-small"), ("width", "12")],
)
def test_a_fault_that_needs_a_person_is_named_and_not_retried(memos, openai, fault, cause):
    if fault == "width":
        openai.width = 12
    else:
        openai.fail(getattr(openai, fault)())
    memos.add("A lighthouse.")
    assert any(word in degraded(memos) for word in cause.split("|"))
    memos.add("A harbour.")
    memos.database.execute("select groundwell.sweep()")
    assert memos.status(wait=60_000)["freshness"]["unembedded"] == 2
    assert len(openai.requests) == 1

    openai.recover()
    memos.database.execute("select groundwell.retry('knowledge')")
    assert memos.status(wait=20_000)["freshness"]["fresh"]


def test_a_missing_key_is_named(memos):
    memos.api.set_model("gemini:gemini-embedding-2@768")
    memos.api.configure(gemini_base_url=memos.api.url)
    memos.add("A lighthouse.")
    assert "GROUNDWELL_GEMINI_API_KEY" in degraded(memos)
    assert memos.texts("lighthouse") == ["A lighthouse."]


@pytest.mark.parametrize(("status", "tries"), [(400, 3), (500, 9)])
def test_a_text_that_is_always_refused_fails_alone_and_retry_requeues_it(
    memos, openai, status, tries
):
    openai.refuse("poison", status)
    with memos.database.connection.transaction():
        for word in ("apple", "poison", "pear", "plum"):
            memos.add(f"A {word} lighthouse.", word)
    report = memos.status(wait=20_000)
    assert (report["freshness"]["failed"], report["freshness"]["unembedded"]) == (1, 0)
    assert [(d["path"], d["state"]) for d in report["documents"]] == [("poison", "failed")]
    assert sum(sent.texts == ["poison\nA poison lighthouse."] for sent in openai.requests) == tries
    assert memos.count("vectors") == 3

    openai.recover()
    memos.database.execute("select groundwell.retry('knowledge', '1')")
    assert memos.status(wait=20_000)["freshness"]["fresh"]


@pytest.mark.parametrize(
    ("write", "left"),
    [("delete from memos", []), ("update memos set body = 'new harbour'", ["new harbour"])],
)
def test_a_write_during_an_embedding_call_leaves_no_orphan(memos, openai, write, left):
    hold = openai.hold("old")
    memos.add("old lighthouse")
    assert hold.arrived.wait(20)
    memos.database.execute(write)
    memos.database.execute("select groundwell.sweep()")
    memos.api.wait_until_idle()
    hold.release()
    memos.api.stop_functions()
    assert memos.count("vectors") == len(left)
    embedded = "select content from compass_knowledge where embedding is not null"
    assert memos.database.column(embedded) == left


def test_a_scope_that_grows_large_gets_binary_codes_for_all_its_vectors_and_loses_unused_ones(
    memos, openai
):
    def add(count):
        for _ in range(count):
            memos.add(f"Memo number {memos.database.value('select count(*) from memos')}")
        memos.api.wait_until_idle()

    def right_codes():
        return memos.database.value(
            """select count(*) from groundwell.signs
            join groundwell.vectors using (scope_id, model_id, text_hash)
            join groundwell.centres using (scope_id, model_id)
            where bits = binary_quantize(embedding - centre)"""
        )

    add(2)
    assert memos.count("signs") == 0
    memos.database.execute("update groundwell.scopes set chunk_count = 8000")
    add(1)
    assert right_codes() == memos.count("signs") == 3
    add(5)
    assert right_codes() == memos.count("signs") == 8
    assert memos.database.value("select vector_count from groundwell.centres") > 6

    memos.database.execute("delete from memos where memo_no > 2")
    memos.api.wait_until_idle()
    memos.database.execute("select groundwell.prune_scope(id) from groundwell.scopes")
    assert right_codes() == memos.count("signs") == 2


def test_unused_vectors_are_pruned_once_their_grace_is_over(memos, openai):
    number = memos.add("old lighthouse")
    memos.api.wait_until_idle()
    memos.edit(number, "new harbour")
    memos.api.wait_until_idle()
    memos.database.execute("select groundwell.tidy()")
    assert memos.count("vectors") == 2
    memos.database.execute("update groundwell.scopes set prune_at = now()")
    wait_for(
        lambda: memos.database.execute("select groundwell.tidy()") and memos.count("vectors") == 1
    )
    assert memos.texts("harbour", mode="vector") == ["new harbour"]


def test_vectors_of_two_models_of_one_width_are_never_compared(memos, openai):
    other = "openai:text-embedding-3-large@1536"
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    hold = openai.hold("text-embedding-3-large")
    memos.api.set_model(other)
    assert hold.arrived.wait(20)
    vector = json.dumps(embedder_for(openai.spec, memos.api.settings).embed_query("x", "knowledge"))
    by_model = "select count(*) from match_hybrid('knowledge', '1', null, %s, p_model => %s)"
    assert memos.database.value(by_model, [vector, other]) == 0
    assert memos.database.value(by_model, [vector, openai.spec]) == 1
    assert memos.texts("lighthouse", mode="vector") == ["A lighthouse."]
    assert openai.requests[-1].body["model"] == "text-embedding-3-small"

    hold.release()
    wait_for(lambda: memos.status()["model"] == other)
    assert memos.texts("lighthouse", mode="vector") == ["A lighthouse."]
    assert openai.requests[-1].body["model"] == "text-embedding-3-large"


def test_a_query_that_cannot_be_embedded_falls_back_on_keywords_and_says_so(memos, openai):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    openai.fail(openai.outage())
    reply = memos.search("lighthouse")
    assert len(reply["hits"]) == 1
    assert not reply["freshness"]["fresh"]
    assert "keywords only" in reply["freshness"]["degraded"]
