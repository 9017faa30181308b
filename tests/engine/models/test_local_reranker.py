import shutil

import onnx
import pytest
from huggingface_hub import try_to_load_from_cache

from groundwell.engine.models import local
from groundwell.engine.models.embedder import ProviderMisconfiguredError, ProviderUnavailableError
from groundwell.engine.models.providers import DEFAULT_LOCAL_MODEL
from groundwell.engine.models.rerankers import reranker_for
from groundwell.settings import Settings

# Stands for a cross-encoder: it counts the token "!" in the second text of the pair.
COUNTER = """
<ir_version: 9, opset_import: ["": 17]>
counter (int64[1, n] input_ids, int64[1, n] token_type_ids) => (float[1, 1] logits)
<int64 mark = {999}>
{
  is_mark = Equal(input_ids, mark)
  marks = Cast<to = 7>(is_mark)
  in_second = Mul(marks, token_type_ids)
  count = ReduceSum(in_second)
  logits = Cast<to = 1>(count)
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    local.ensure_downloaded("local")
    folder = tmp_path_factory.mktemp("counter")
    shutil.copy(try_to_load_from_cache(DEFAULT_LOCAL_MODEL, "tokenizer.json"), folder)
    onnx.save(onnx.parser.parse_model(COUNTER), folder / "model.onnx")
    return str(folder)


def test_the_model_reads_the_query_and_each_text_as_a_pair(folder):
    reranker = reranker_for(Settings(rerank_model=folder))
    assert reranker.score("why!!!", ["no", "yes!!", "[SEP] so!"]) == [0, 2, 1]


def test_a_long_text_scores_as_its_best_piece_whatever_the_querys_length(folder):
    text = "start! " + "filler " * 2000 + "end!!!"
    reranker = reranker_for(Settings(rerank_model=folder))
    assert reranker.score("why", [text]) == [3]
    assert reranker.score("why " * 2000, ["yes!"]) == [1]


def test_reranking_stops_at_its_time_limit(folder):
    reranker = reranker_for(Settings(rerank_model=folder, rerank_timeout_seconds=1e-9))
    with pytest.raises(ProviderUnavailableError, match="did not finish in time"):
        reranker.score("why", ["one", "two"])


@pytest.mark.usefixtures("folder")
def test_an_embedding_model_is_refused():
    with pytest.raises(ProviderMisconfiguredError, match="as an ONNX cross-encoder"):
        reranker_for(Settings(rerank_model=DEFAULT_LOCAL_MODEL)).score("why", ["one"])
