"""An ONNX cross-encoder on this machine."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from groundwell.engine.models.batching import split_to_window
from groundwell.engine.models.embedder import ProviderUnavailableError
from groundwell.engine.models.local import LazyModel
from groundwell.settings import Settings

if TYPE_CHECKING:
    from groundwell.engine.models.onnx_model import OnnxModel

_WINDOW_TOKENS = 512
# About what the window holds of prose, beside a short query.
_PIECE_BYTES = 2000


class LocalReranker:
    """Runs on its caller's thread. A text longer than the window scores as its best piece."""

    def __init__(self, name: str, settings: Settings) -> None:
        def load(tokenizer: Path, weights: Path) -> "OnnxModel":
            from groundwell.engine.models.onnx_model import OnnxModel

            return OnnxModel(name, "cross-encoder", tokenizer, weights)

        self._model = LazyModel(name, load)
        self._timeout = settings.rerank_timeout_seconds

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        model = self._model.load_unless_absent()
        deadline = time.monotonic() + self._timeout
        scores = []
        for text in texts:
            if time.monotonic() > deadline:
                raise ProviderUnavailableError(
                    "The reranker did not finish in time.",
                    "Lower GROUNDWELL_RERANK_DEPTH, or raise GROUNDWELL_RERANK_TIMEOUT_SECONDS.",
                )
            pieces = split_to_window(text, _PIECE_BYTES) or [text]
            scores.append(max(_score_pair(model, query, piece) for piece in pieces))
        return scores


def _score_pair(model: "OnnxModel", query: str, text: str) -> float:
    from tokenizers import Truncation

    pair = model.tokenizer.encode(
        (query, text),
        encode_special_tokens=True,  # A "[SEP]" in the text is only text.
        padding=None,
        truncation=Truncation(_WINDOW_TOKENS),
    )
    output = model.run(pair.ids, pair.type_ids)
    if output.size != 1 or not math.isfinite(output.item()):
        raise model.unusable("run")
    return float(output.item())
