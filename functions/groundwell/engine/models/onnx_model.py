"""A tokenizer and its transformer, on onnxruntime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from groundwell.engine.models.embedder import ProviderMisconfiguredError


class OnnxModel:
    """Thread-safe. Each input runs alone, since int8 results would vary with their batch."""

    def __init__(self, name: str, kind: str, tokenizer: Path, weights: Path) -> None:
        self._name, self._kind = name, kind
        options = onnxruntime.SessionOptions()
        # Texts side by side beat threads within one text, and leave no pool to queue behind.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
            self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # Neither library has a base class for its errors.
            raise self.unusable("loaded") from error
        self._inputs = [item.name for item in self._session.get_inputs()]

    def run(self, ids: Sequence[int], type_ids: Sequence[int] | None = None) -> NDArray[Any]:
        """The model's first output."""
        batch = np.array([ids], dtype=np.int64)
        feeds = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.array([type_ids or [0] * len(ids)], dtype=np.int64),
        }
        try:
            outputs = self._session.run(None, {name: feeds[name] for name in self._inputs})
        except Exception as error:
            raise self.unusable("run") from error
        return np.asarray(outputs[0][0])

    def unusable(self, action: str) -> ProviderMisconfiguredError:
        return ProviderMisconfiguredError(
            f"{self._name} could not be {action} as an ONNX {self._kind}.",
            "It may be another kind of model, or its files may be damaged: delete them and"
            " download them again.",
        )
