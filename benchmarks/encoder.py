"""The local model's int8 weights against its fp32 ones."""

import inspect
import statistics
import time
from pathlib import Path

import typer

from groundwell.engine.models.providers import DEFAULT_LOCAL_MODEL
from groundwell.engine.models.spec import ModelSpec

_CHUNKS = 60
_CHUNK_CHARACTERS = 800


def run() -> None:
    """Time the local embedding model on one core, with each kind of weights."""
    from huggingface_hub import hf_hub_download

    from groundwell.engine.models.encoder import Encoder

    code = inspect.getsource(inspect)
    texts = [code[n * _CHUNK_CHARACTERS :][:_CHUNK_CHARACTERS] for n in range(_CHUNKS)]
    model = ModelSpec("local", DEFAULT_LOCAL_MODEL, 384)
    tokenizer = Path(hf_hub_download(model.name, "tokenizer.json"))
    exact = None
    for kind, name in (("fp32", "onnx/model.onnx"), ("int8", "onnx/model_quantized.onnx")):
        weights = Path(hf_hub_download(model.name, name))
        encoder = Encoder(model, tokenizer, weights)
        started = time.process_time()
        vectors = [encoder.encode(text) for text in texts]
        rate = len(texts) / (time.process_time() - started)
        exact = exact or vectors
        cosines = [
            sum(a * b for a, b in zip(*pair, strict=True))
            for pair in zip(vectors, exact, strict=True)
        ]
        typer.echo(
            f"{kind}: {weights.stat().st_size / 1e6:.0f} MB, {rate:.1f} chunks a CPU second,"
            f" cosine with fp32 {statistics.mean(cosines):.3f} (lowest {min(cosines):.3f})"
        )
