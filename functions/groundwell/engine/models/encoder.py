"""Runs a sentence-transformers model on onnxruntime."""

import json
import math
from pathlib import Path
from typing import Any

from groundwell.engine.models.embedder import Vector
from groundwell.engine.models.onnx_model import OnnxModel
from groundwell.engine.models.spec import ModelSpec
from groundwell.engine.models.vectors import combine

_DEFAULT_WINDOW = 256


class Encoder:
    """Thread-safe."""

    def __init__(self, model: ModelSpec, tokenizer: Path, weights: Path) -> None:
        self._model = model
        self._onnx = OnnxModel(model.name, "embedding model", tokenizer, weights)
        try:
            training = _read_options(tokenizer.parent / "sentence_bert_config.json")
            pooling = _read_options(tokenizer.parent / "1_Pooling/config.json")
        except (OSError, ValueError, TypeError) as error:
            raise self._onnx.unusable("loaded") from error
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        # What the model expects around any text, such as [CLS] and [SEP].
        marks = self._onnx.tokenizer.encode("", padding=None, truncation=None).ids
        self._opening, self._closing = marks[:-1], marks[-1:]
        self._room = int(training.get("max_seq_length", _DEFAULT_WINDOW)) - len(marks)

    def encode(self, text: str) -> Vector:
        ids = self._onnx.tokenizer.encode(
            text.encode("utf-8", "replace").decode(),
            add_special_tokens=False,
            encode_special_tokens=True,  # A "[SEP]" in the text is only text.
            padding=None,
            truncation=None,
        ).ids
        count = max(1, math.ceil(len(ids) / self._room))
        pieces = [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]
        return combine(self._model, [self._run(piece) for piece in pieces], [1] * count)

    def _run(self, piece: list[int]) -> Vector:
        output = self._onnx.run([*self._opening, *piece, *self._closing])
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: Vector = output.tolist()
        return vector


def _read_options(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
