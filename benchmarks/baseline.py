"""`scripts/bench baseline`: what the usual pipelines score on a labelled set, with our model."""

import json
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.quality import Json, LabelledSet
from groundwell.api.base import Collection
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.errors import InvalidRequestError
from groundwell.settings import Settings

# Enough to name ten files, and to fill 8,000 characters.
_HITS = 100
_FUSION_OFFSET = 60
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def run(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set.")],
    size: Annotated[int, typer.Option(min=300, help="The most characters in a chunk.")] = 1000,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score cosine, BM25 and their rank fusion, over RecursiveCharacterTextSplitter's chunks.

    Meetings are scored twice: each alone, and all in one contract.
    """
    labelled = LabelledSet(folder)
    with tempfile.TemporaryDirectory(prefix="groundwell-bench-") as scratch:
        corpus, run_file = Path(scratch) / "corpus", Path(scratch) / "run.jsonl"
        labelled.prepare(corpus)
        chunks = [chunk for scope in labelled.scopes for chunk in _split(corpus, scope, size)]
        if not chunks:
            raise InvalidRequestError(f"{folder} has no text.", "Give the folder of a set.")
        scores = {}
        for method, rows in _search(labelled, chunks).items():
            run_file.write_text("".join(json.dumps(row) + "\n" for row in rows))
            scores[method] = labelled.score(run_file)
    if as_json:
        print(json.dumps(scores))
        return
    for method, score in scores.items():
        print(f"{method:24}", *(f"{name} {score[name]:.3f}" for name in score if "@" in name))


def _split(corpus: Path, scope: str, size: int) -> Iterator[Json]:
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        chunk_size=size, chunk_overlap=200, add_start_index=True
    )
    for file in filter(Path.is_file, [corpus / scope, *sorted((corpus / scope).rglob("*"))]):
        for piece in splitter.create_documents([file.read_bytes().decode()]):
            start, text = piece.metadata["start_index"], piece.page_content
            span = {"path": file.relative_to(corpus).as_posix(), "start": start}
            yield {"scope": scope, "text": text, "span": span | {"end": start + len(text)}}


def _search(labelled: LabelledSet, chunks: list[Json]) -> dict[str, list[Json]]:
    """Each method's rows of a run file."""
    collection: Collection = "code" if labelled.is_code else "knowledge"
    embedder = embedder_for(str(ModelSpec.parse("local")), Settings())
    vectors = np.array([embedder.embed_documents([chunk["text"]])[0] for chunk in chunks])
    runs: dict[str, list[Json]] = {}
    for scope in [*labelled.scopes, *([] if labelled.is_code else [None])]:
        places = [n for n, chunk in enumerate(chunks) if scope in (None, chunk["scope"])]
        with closing(_Keywords([chunks[n]["text"] for n in places])) as keywords:
            for query in (q for q in labelled.queries if scope in (None, q["scope"])):
                similarities = vectors[places] @ embedder.embed_query(query["query"], collection)
                rankings = {
                    "cosine": np.argsort(-similarities).tolist(),
                    "BM25": keywords.rank(query["query"]),
                }
                rankings["fused"] = _fused(*rankings.values())
                for method, ranking in rankings.items():
                    results = [chunks[places[n]]["span"] for n in ranking[:_HITS]]
                    name = method if scope else f"{method}, one contract"
                    runs.setdefault(name, []).append({"id": query["id"], "results": results})
    return runs


class _Keywords:
    """SQLite's BM25, with identifiers split and English stemmed."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute("create virtual table chunks using fts5(words, tokenize = porter)")
        self._database.executemany(
            "insert into chunks (rowid, words) values (?, ?)",
            ((place, " ".join(_NAME_PART.findall(text))) for place, text in enumerate(texts)),
        )

    def rank(self, query: str) -> list[int]:
        any_word = " OR ".join(f'"{word}"' for word in _NAME_PART.findall(query) or [""])
        found = self._database.execute("select rowid from chunks(?) order by rank", [any_word])
        return [place for (place,) in found]

    def close(self) -> None:
        self._database.close()


def _fused(*rankings: list[int]) -> list[int]:
    scores: dict[int, float] = {}
    for ranking in rankings:
        for rank, place in enumerate(ranking, 1):
            scores[place] = scores.get(place, 0) + 1 / (_FUSION_OFFSET + rank)
    return sorted(scores, key=lambda place: -scores[place])
