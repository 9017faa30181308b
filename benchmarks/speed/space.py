"""Vectors for more texts than a small machine can embed, spread as real ones are."""

import hashlib
import shelve
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundwell.engine.models.local import ensure_downloaded
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings

DIMENSIONS = 768
Matrix = NDArray[np.float32]

# Unrelated texts get this cosine, as with some real models. It is the hard case for binary codes.
_UNRELATED_COSINE = 0.5
_BATCH = 10_000


def embed(texts: Sequence[str], cache: Path) -> Matrix:
    """Embeds the texts with the local model, and caches each vector on disk."""
    spec = ModelSpec.parse("local")
    ensure_downloaded(spec)
    embedder = embedder_for(str(spec), Settings())
    keys = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
    with shelve.open(str(cache / "embeddings")) as known:
        for key, text in zip(keys, texts, strict=True):
            if key not in known:
                known[key] = embedder.embed_documents([text])[0]
        return np.array([known[key] for key in keys], dtype=np.float32)


class Space:
    """Noisy copies of real vectors, with their mean and covariance. A copy is as far from its
    original as the nearest other real vector is, so copies form no tight cluster to find."""

    def __init__(self, real: Matrix) -> None:
        random = np.random.default_rng(0)
        self._mean = real.mean(axis=0)
        self._centred = real - self._mean
        cosines = _unit(self._centred) @ _unit(self._centred).T
        np.fill_diagonal(cosines, -1)
        self.likeness = float(np.median(cosines.max(axis=1)))
        _, spreads, axes = np.linalg.svd(self._centred, full_matrices=False)
        self._noise_shape = spreads[:, None] * axes / np.sqrt(len(real))
        basis = np.linalg.qr(random.standard_normal((DIMENSIONS, real.shape[1] + 1)))[0].T
        self._projection = basis[1:].astype(np.float32)
        unrelated = float(self._mean @ self._mean)
        self._offset = basis[0] * np.sqrt((_UNRELATED_COSINE - unrelated) / (1 - _UNRELATED_COSINE))

    def project(self, real: Matrix) -> Matrix:
        return _unit(real.astype(np.float32) @ self._projection + self._offset)

    def copies(self, count: int) -> Iterator[Matrix]:
        return map(self.project, self._noisy_copies(count))

    def copies_at_real_width(self, count: int) -> Iterator[Matrix]:
        return map(_unit, self._noisy_copies(count))

    def _noisy_copies(self, count: int) -> Iterator[Matrix]:
        """Yields `count` noisy copies in batches, in the order of their originals."""
        random = np.random.default_rng(count)
        for start in range(0, count, _BATCH):
            places = np.arange(start, min(start + _BATCH, count)) * len(self._centred) // count
            noise = (
                random.standard_normal((len(places), len(self._noise_shape))) @ self._noise_shape
            )
            yield (
                self._mean
                + self.likeness * self._centred[places]
                + np.sqrt(1 - self.likeness**2) * noise
            )


def _unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
