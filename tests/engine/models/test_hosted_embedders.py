import math
import traceback

import pytest

from groundwell.engine.models.embedder import (
    InputRejectedError,
    ProviderMisconfiguredError,
    ProviderRateLimitedError,
    ProviderUnavailableError,
)
from groundwell.engine.models.registry import embedder_for, warm_up
from groundwell.settings import Settings
from tests.support.providers import FakeGemini, FakeOpenAI, Reply, bag_of_words


def embedder(provider, spec=None, **settings):
    return embedder_for(spec or provider.spec, Settings(**provider.settings | settings))


def similarity(vector, text):
    expected = bag_of_words(text, len(vector))
    return sum(a * b for a, b in zip(vector, expected, strict=True)) / math.hypot(*expected)


def test_101_texts_come_back_in_order_at_unit_length(provider):
    texts = [f"chunk {number}" for number in range(101)]
    vectors = embedder(provider).embed_documents(texts)
    assert [similarity(*pair) for pair in zip(vectors, texts, strict=True)] == pytest.approx(
        [1] * 101
    )
    assert len(provider.requests) == {"gemini": 2, "openai": 1}[provider.name]


def test_warming_up_sends_nothing_to_a_paid_provider(provider):
    warm_up(provider.spec, Settings(**provider.settings))
    assert provider.requests == []


def test_each_batch_of_400_long_chunks_is_one_accepted_request(provider):
    model = embedder(provider, f"{provider.name}@8")
    texts = ["-" * 4000] * 400
    batches = model.batches(texts)
    for batch in batches:
        model.embed_documents(texts[batch.start : batch.stop])
    assert [len(sent.texts) for sent in provider.requests] == [len(batch) for batch in batches]
    assert len(provider.embedded) == 400


def test_the_end_of_a_text_longer_than_the_window_still_counts(provider):
    [vector] = embedder(provider).embed_documents(["alpha " * 6000 + "omega " * 6000])
    assert similarity(vector, "alpha omega") == pytest.approx(1, abs=0.01)


def test_gemini_is_told_the_task_in_the_way_that_each_generation_takes(gemini):
    for name in ("gemini-embedding-2", "gemini-embedding-001"):
        embedder(gemini, f"gemini:{name}").embed_documents(["x"])
        embedder(gemini, f"gemini:{name}").embed_query("x", "code")
    sent = [request.body["requests"][0] for request in gemini.requests]
    assert [(one["content"]["parts"][0]["text"], one.get("taskType")) for one in sent] == [
        ("title: none | text: x", None),
        ("task: code retrieval | query: x", None),
        ("x", "RETRIEVAL_DOCUMENT"),
        ("x", "RETRIEVAL_QUERY"),
    ]


def test_a_compatible_server_gets_small_batches_and_no_dimensions(openai):
    vectors = embedder(openai, "openai:all-minilm:latest@384").embed_documents(["x"] * 40)
    assert len(vectors) == 40
    assert [len(sent.texts) for sent in openai.requests] == [32, 8]


@pytest.mark.parametrize(
    ("fault", "kind", "says"),
    [
        ("outage", ProviderUnavailableError, "unavailable"),
        ("dropped_connection", ProviderUnavailableError, "could not be reached"),
        ("rate_limit", ProviderRateLimitedError, "rate"),
        ("no_credit", ProviderMisconfiguredError, "Add credit"),
        ("retired_model", ProviderMisconfiguredError, "retired"),
    ],
)
def test_a_failure_is_classified_and_not_retried(provider, fault, kind, says):
    provider.fail(getattr(provider, fault)())
    with pytest.raises(kind, match=says):
        embedder(provider).embed_documents(["text"])
    assert len(provider.requests) == 1


def test_a_rate_limit_carries_its_wait_and_a_query_does_not_sit_it_out(provider):
    provider.fail(provider.rate_limit(wait=17))
    with pytest.raises(ProviderRateLimitedError) as caught:
        embedder(provider).embed_query("text", "code")
    assert (caught.value.wait, len(provider.requests)) == (17, 1)


def test_a_query_is_tried_again_once(provider):
    provider.fail(provider.outage(), request=1)
    assert similarity(embedder(provider).embed_query("fee", "code"), "fee") == pytest.approx(1)


def test_a_query_gives_up_on_a_silent_provider(provider):
    provider.hold(), provider.hold()
    with pytest.raises(ProviderUnavailableError, match="in time"):
        embedder(provider, query_timeout_seconds=0.1).embed_query("fee", "code")


def test_vectors_of_the_wrong_width_name_the_spec_that_would_work(provider):
    provider.width = 100
    with pytest.raises(ProviderMisconfiguredError, match="@100"):
        embedder(provider).embed_documents(["text"])


def test_a_width_that_the_model_lacks_is_not_blamed_on_the_text(provider):
    with pytest.raises(ProviderMisconfiguredError, match="width"):
        embedder(provider, f"{provider.name}@4000").embed_documents(["text"])


@pytest.mark.parametrize(
    ("vectors", "kind"),
    [
        ([[0, 0]], InputRejectedError),
        ([[1, math.nan]], InputRejectedError),
        ([[1, math.inf]], InputRejectedError),
        ([[1, "x"]], ProviderUnavailableError),
        ([[1, 0], [0, 1]], ProviderUnavailableError),
        ([[]], ProviderUnavailableError),
        ([], ProviderUnavailableError),
    ],
)
def test_unusable_vectors_are_never_returned(provider, vectors, kind):
    body = {
        "embeddings": [{"values": vector} for vector in vectors],
        "data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)],
    }
    provider.fail(Reply(body=body))
    with pytest.raises(kind):
        embedder(provider, f"{provider.name}@2").embed_documents(["text"])


def test_a_web_page_in_place_of_the_api_points_at_the_url(provider):
    provider.fail(Reply(body=b"<html>Welcome</html>", headers={"Content-Type": "text/html"}))
    with pytest.raises(ProviderUnavailableError, match="BASE_URL"):
        embedder(provider).embed_documents(["text"])


def test_errors_hold_neither_the_key_nor_the_text(provider):
    secret = "confidential"
    provider.refuse(secret)
    with pytest.raises(InputRejectedError) as rejected:
        embedder(provider).embed_documents([secret])
    with pytest.raises(ProviderMisconfiguredError, match="_API_KEY") as unauthorized:
        embedder(provider, **{f"{provider.name}_api_key": secret}).embed_documents(["text"])
    for caught in (rejected, unauthorized):
        assert secret not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("fake", [FakeGemini, FakeOpenAI])
def test_the_sdks_own_variables_are_ignored(fake, monkeypatch):
    with fake() as chosen, fake() as ambient:
        for name in ("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(name, ambient.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "GOOGLE_API_KEY"):
            monkeypatch.setenv(name, "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: ambient")
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "beta")
        embedder(chosen).embed_documents(["text"])
        with pytest.raises(ProviderMisconfiguredError, match="GROUNDWELL_"):
            embedder(chosen, **{f"{chosen.name}_api_key": None}).embed_documents(["text"])
        assert not ambient.requests
        assert "ambient" not in str([sent.headers for sent in chosen.requests])
