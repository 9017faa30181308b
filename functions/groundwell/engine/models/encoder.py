"""Runs a sentence-transformers model on onnxruntime."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from groundwell.engine.models.embedder import ProviderMisconfiguredError, Vector
from groundwell.engine.models.spec import ModelSpec
from groundwell.engine.models.vectors import combine

_DEFAULT_WINDOW = 256


class Encoder:
    """Thread-safe. Each piece runs alone, since int8 vectors would vary with their batch."""

    def __init__(self, model: ModelSpec, tokenizer: Path, weights: Path) -> None:
        self._model = model
        options = onnxruntime.SessionOptions()
        # Texts side by side beat threads within one text, and leave no pool to queue behind.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            training = _read_options(tokenizer.parent / "sentence_bert_config.json")
            pooling = _read_options(tokenizer.parent / "1_Pooling/config.json")
        except Exception as error:  # Neither library has a base class for its errors.
            raise self._unusable("loaded") from error
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        # What the model expects around any text, such as [CLS] and [SEP].
        marks = self._tokenizer.encode("", padding=None, truncation=None).ids
        self._opening, self._closing = marks[:-1], marks[-1:]
        self._room = int(training.get("max_seq_length", _DEFAULT_WINDOW)) - len(marks)

    def encode(self, text: str) -> Vector:
        ids = self._tokenizer.encode(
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
        ids = np.array([[*self._opening, *piece, *self._closing]], dtype=np.int64)
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        try:
            output = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        except Exception as error:
            raise self._unusable("run") from error
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: Vector = output.tolist()
        return vector

    def _unusable(self, action: str) -> ProviderMisconfiguredError:
        return ProviderMisconfiguredError(
            f"{self._model.name} could not be {action} as an ONNX embedding model.",
            "Its files may be damaged: delete them and download them again.",
        )


def _read_options(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
