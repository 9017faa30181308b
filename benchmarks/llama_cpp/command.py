"""Starts llama.cpp's server with three small models, and uses each of them through the product."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import httpx
import typer

from benchmarks.product import Product, working_folder
from groundwell.api.agent import DoneEvent, TextEvent
from groundwell.client import Client
from groundwell.errors import GroundwellError

# Maps each model's name on the server to its repository and its lines in the presets file.
_MODELS = {
    "chat": ("HuggingFaceTB/SmolLM2-135M-Instruct", "ctx-size = 8192\ntemp = 0"),
    "embed": ("sentence-transformers/all-MiniLM-L6-v2", "embeddings = true\npooling = mean"),
    "rerank": ("cross-encoder/ms-marco-MiniLM-L6-v2", "reranking = true"),
}
# Fictional documents. The price list is one passage, longer than the reranker's 512 tokens.
_DOCUMENTS = {
    "refunds.md": "Refunds reach your card within five days.",
    "shipping.md": "Parcels leave the warehouse on weekdays, and tracking follows by e-mail.",
    "prices.md": "Card prices: " + " ".join(f"{n % 9}.{n % 7}," for n in range(150)),
}
_SCOPE = "help"
_START_SECONDS = 300


def run(
    keep: Annotated[Path | None, typer.Option(help="Keep the converted models here.")] = None,
) -> None:
    """Check chat, embeddings and reranking against llama.cpp's server, which must be on PATH."""
    if not shutil.which("llama-server"):
        raise GroundwellError("llama-server is not on PATH.", "conda-forge has it, as llama.cpp.")
    with (
        working_folder(keep) as models,
        working_folder(None) as scratch,
        _serving(models) as url,
    ):
        settings = {
            "openai_base_url": f"{url}/v1",
            "openai_api_key": "none",
            "embedding_window_bytes": "504",
            "chat_model": "openai:chat",
            "chat_budget": "6000",
            "max_answer_tokens": "60",
            "max_agent_steps": "1",
            "rerank_url": f"{url}/v1/rerank",
            "rerank_api_key": "none",
            "rerank_model": "rerank",
        }
        # Allow long timeouts, since the server loads each model at its first request.
        for name in ("provider", "query", "rerank", "chat"):
            settings[f"{name}_timeout_seconds"] = str(_START_SECONDS)
        product = Product(scratch / "home", "openai:embed@384", settings)
        (folder := scratch / "documents").mkdir()
        for name, text in _DOCUMENTS.items():
            (folder / name).write_text(text)
        with product.running() as client:
            contract = product.command("ingest", folder, "--contract", _SCOPE)["contractId"]
            _check_search(client, contract)
            _check_chat(client, contract)


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    """Start one llama-server for all three models, and yield its URL."""
    from benchmarks.llama_cpp.convert import convert

    presets = []
    for name, (repository, options) in _MODELS.items():
        if not (weights := folder / f"{name}.gguf").exists():
            convert(repository, weights)
        presets.append(f"[{name}]\nmodel = {weights}\n{options}\n")
    (folder / "models.ini").write_text("\n".join(presets))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--models-preset", "models.ini", "--offline", "--port", str(port)]
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            _wait_for(server, url := f"http://127.0.0.1:{port}")
            yield url
        finally:
            server.terminate()


def _wait_for(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.2)
    raise GroundwellError("llama-server did not start.", "With --keep, see server.log there.")


def _check_search(client: Client, contract: str) -> None:
    # This query shares no word with its answer, so only an embedding can find it.
    found = client.search("getting money back", contract_id=contract, wait_ms=30_000)
    best = found.hits[0] if found.freshness.fresh else None
    _report("Embeddings", best and best.path.endswith("refunds.md") and best.similarity, found)

    question = "When is my card refunded?"
    found = client.search(question, contract_id=contract, rerank=True, passage_tokens=1000)
    scores = {Path(hit.path).name: hit.rerank_score for hit in found.hits if hit.rerank_score}
    is_right = "prices.md" in scores and next(iter(scores)) == "refunds.md"
    _report("Reranking", is_right and scores, found)


def _check_chat(client: Client, contract: str) -> None:
    events = list(client.ask_stream("How long do refunds take?", contract_id=contract))
    answer = "".join(event.text for event in events if isinstance(event, TextEvent))
    done = events[-1]
    is_whole = isinstance(done, DoneEvent) and done.reply.usage.output_tokens > 0
    _report("Chat", is_whole and answer, done)


def _report(name: str, result: object, reply: object) -> None:
    """Print a check's result, or raise an error if the result is falsy."""
    if not result:
        raise GroundwellError(f"{name} did not work.", f"The reply was: {reply}")
    typer.echo(f"{name}: {result!r}")
