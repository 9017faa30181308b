import pytest

from groundwell.engine.models.embedder import InputRejectedError
from groundwell.engine.models.rerankers import reranker_for
from groundwell.settings import Settings
from tests.support.providers.reranker import FakeReranker


def score(server, query, texts):
    return reranker_for(Settings(**server.settings)).score(query, texts)


@pytest.mark.parametrize("name", ["cohere", "voyage", "tei", "llama.cpp"])
def test_every_server_scores_many_texts_and_long_ones(name):
    texts = [f"Text {n}" + "!" * (n % 7) for n in range(40)] + ["word " * 2000 + "end!!!"]
    with FakeReranker(name) as server:
        for query in ("a question", "a long question " * 200):
            assert score(server, query, texts) == [text.count("!") for text in texts]


def test_teis_shape_is_remembered():
    with FakeReranker("tei") as server:
        assert [score(server, "query", ["a!"]) for _ in range(2)] == [[1], [1]]
        assert [sent.status for sent in server.requests] == [422, 200, 200]


def test_a_server_that_finds_everything_too_long_is_given_up_on():
    with FakeReranker() as server:
        server.fail(server.error(500, "input is too large to process"))
        with pytest.raises(InputRejectedError, match="too large to process"):
            score(server, "query", ["word " * 200])
        assert len(server.requests) == 3
