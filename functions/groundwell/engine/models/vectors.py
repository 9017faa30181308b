"""Checks what a model returned, and makes one unit vector of a text's pieces."""

import math
from collections.abc import Sequence

from groundwell.engine.models.embedder import InputRejectedError, ProviderMisconfiguredError, Vector
from groundwell.engine.models.spec import ModelSpec


def combine(model: ModelSpec, pieces: Sequence[Vector], weights: Sequence[int]) -> Vector:
    """The weighted mean of the pieces' directions, at unit length."""
    for piece in pieces:
        if len(piece) != model.dimensions:
            raise ProviderMisconfiguredError(
                f"{model.name} returned vectors of {len(piece):,} dimensions,"
                f" not {model.dimensions:,}.",
                f"Switch the model to {model.provider}:{model.name}@{len(piece)}.",
            )
    if len(pieces) == 1:
        return _scaled(model, pieces[0], 1)
    scaled = [_scaled(model, piece, weight) for piece, weight in zip(pieces, weights, strict=True)]
    return _scaled(model, [sum(column) for column in zip(*scaled, strict=True)], 1)


def _scaled(model: ModelSpec, vector: Vector, length: int) -> Vector:
    norm = math.hypot(*vector)
    # The cosine with such a vector is NaN, which Postgres sorts above every number.
    if norm == 0 or not math.isfinite(norm):
        raise InputRejectedError(
            f"{model.name} gave no usable vector for a text: it was empty, zero or not finite.",
            "The text is still found by keyword. If this is common, check the model server.",
        )
    return [value * length / norm for value in vector]
