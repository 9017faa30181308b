"""ONNX models on this machine, from Hugging Face or from a folder."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from groundwell.api.base import Collection
from groundwell.engine.models.embedder import (
    ProviderError,
    ProviderMisconfiguredError,
    ProviderUnavailableError,
    Vector,
)
from groundwell.engine.models.providers import DEFAULT_LOCAL_MODEL
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings

if TYPE_CHECKING:
    from groundwell.engine.models.encoder import Encoder

T = TypeVar("T")

_TOKENIZER = "tokenizer.json"
# In order of preference: int8 is faster, a quarter of the size, and nearly the same.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_OPTIONS = ("sentence_bert_config.json", "1_Pooling/config.json")
_DOWNLOAD_PAUSE = 60


def is_downloaded(spec: ModelSpec | str | None) -> bool:
    """Whether the model can run with no download. Never uses the network."""
    model = _local_model(spec)
    return model is None or _find(model.name) is not None


def ensure_downloaded(spec: ModelSpec | str | None) -> None:
    """Download a local model unless it is here already, or raise `ProviderError`."""
    if model := _local_model(spec):
        _fetch(model.name)


def _local_model(spec: ModelSpec | str | None) -> ModelSpec | None:
    model = ModelSpec.parse(spec) if isinstance(spec, str) else spec
    return model if model and model.provider == "local" else None


def _find(model: str) -> tuple[Path, Path] | None:
    """The paths of the tokenizer and the weights."""
    tokenizer = Path(model) / _TOKENIZER
    if not tokenizer.is_absolute():
        from huggingface_hub import try_to_load_from_cache

        try:
            tokenizer = Path(str(try_to_load_from_cache(model, _TOKENIZER)))
        except ValueError:  # Not a repository's name.
            return None
    candidates = (tokenizer.parent / name for name in _WEIGHTS)
    weights = next((path for path in candidates if path.is_file()), None)
    return (tokenizer, weights) if weights and tokenizer.is_file() else None


def _fetch(model: str) -> tuple[Path, Path]:
    if not _find(model) and not Path(model).is_absolute():
        _download(model)
    if files := _find(model):
        return files
    raise ProviderMisconfiguredError(
        f"{model} does not hold {_TOKENIZER} and onnx/model.onnx.",
        "Name an ONNX model on Hugging Face, or the absolute path of a folder with those files.",
    )


def _download(repository: str) -> None:
    from huggingface_hub import hf_hub_download

    def download(name: str) -> bool:
        try:
            hf_hub_download(repository, name, token=False)
        except Exception:  # The hub's errors share no base with those of its transports.
            return False
        return True

    found = download(_TOKENIZER)
    if found and repository != DEFAULT_LOCAL_MODEL:
        for name in _OPTIONS:
            download(name)
    # A failed download must not change which weights the default model means.
    weights = _WEIGHTS[:1] if repository == DEFAULT_LOCAL_MODEL else _WEIGHTS
    if not (found and any(map(download, weights))):
        raise ProviderUnavailableError(
            f"The model {repository} could not be downloaded from huggingface.co.",
            "Check the network and the name, or give the path of a folder as the name.",
        )


class LazyModel(Generic[T]):
    """Downloads a model and loads it once, from the paths of its tokenizer and its weights."""

    def __init__(self, name: str, load: Callable[[Path, Path], T]) -> None:
        self._name = name
        self._load = load
        self._loading = threading.Lock()
        self._loaded: T | None = None
        self._download_after = 0.0

    def load(self) -> T:
        with self._loading:
            if self._loaded is None:
                self._loaded = self._load(*_fetch(self._name))
            return self._loaded

    def load_unless_absent(self) -> T:
        """For a search, which must not wait for a download: it starts one, and fails."""
        if not (self._loaded or Path(self._name).is_absolute() or _find(self._name)):
            self._download_in_background()
            raise ProviderUnavailableError(
                f"The model {self._name} has not been downloaded yet.",
                "If this persists, check the name, and that huggingface.co can be reached.",
            )
        return self.load()

    def _download_in_background(self) -> None:
        def load() -> None:
            with contextlib.suppress(ProviderError):
                self.load()

        if not self._loading.locked() and time.monotonic() >= self._download_after:
            self._download_after = time.monotonic() + _DOWNLOAD_PAUSE
            threading.Thread(target=load, daemon=True).start()


class LocalEmbedder:
    """Documents share a pool of one thread a core; a query runs at once on its caller's thread."""

    def __init__(self, model: ModelSpec, _settings: Settings | None = None) -> None:
        def load(tokenizer: Path, weights: Path) -> "Encoder":
            from groundwell.engine.models.encoder import Encoder

            return Encoder(model, tokenizer, weights)

        self._encoder = LazyModel(model.name, load)
        self._threads = usable_cores()
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="embed")

    @property
    def lease_size(self) -> int:
        return 16 * self._threads

    def batches(self, texts: Sequence[str]) -> list[range]:
        starts = range(0, len(texts), self.lease_size)
        return [range(start, min(start + self.lease_size, len(texts))) for start in starts]

    def embed_documents(self, texts: Sequence[str]) -> list[Vector]:
        # Longest first, so that no core waits at the end for another's long text.
        ordered = sorted(texts, key=len, reverse=True)
        encode = self._encoder.load().encode
        vectors = dict(zip(ordered, self._pool.map(encode, ordered), strict=True))
        return [vectors[text] for text in texts]

    def embed_query(self, query: str, collection: Collection) -> Vector:
        return self._encoder.load_unless_absent().encode(query)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(8, len(os.sched_getaffinity(0)))
    return min(8, os.cpu_count() or 1)
