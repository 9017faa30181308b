"""`scripts/bench baseline`: what the usual pipelines score on a labelled set, with our model."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Annotated

import numpy as np
import typer

from benchmarks.labelled import LabelledSet, Row, read_set
from benchmarks.product import working_folder
from benchmarks.quality import AsJson, Keep, Sample, Scopes, SetFolder, as_table, summarise
from groundwell.api.search import Hit
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings
from groundwell.text.chunking.code import chunk_code
from groundwell.text.chunking.prose import chunk_document
from groundwell.text.reading.document import Block, Document

# Enough to name ten files, and to fill 8,000 characters.
_HITS = 100
_FUSION_OFFSET = 60
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def run(
    folder: SetFolder,
    size: Annotated[int, typer.Option(min=300, help="The most characters in a chunk.")] = 1000,
    own_chunks: Annotated[
        bool, typer.Option("--own-chunks", help="Use Groundwell's chunks, with their context.")
    ] = False,
    one_contract: Annotated[
        bool, typer.Option("--one-contract", help="Search all the scopes for every question.")
    ] = False,
    scopes: Scopes = None,
    sample: Sample = None,
    keep: Keep = None,
    as_json: AsJson = False,
) -> None:
    """Score cosine, BM25 and their rank fusion, over RecursiveCharacterTextSplitter's chunks."""
    with working_folder(keep) as workspace:
        labelled = read_set(folder, workspace, scopes, sample)
    chunks: dict[str, list[Hit]] = defaultdict(list)
    for row in labelled.rows:
        pieces = _own_chunks(labelled, row) if own_chunks else _split(row, size)
        chunks["" if one_contract else row.scope] += pieces
    reports = {
        method: summarise(labelled.queries, [results[query.id] for query in labelled.queries])
        for method, results in _search(labelled, chunks).items()
    }
    print(json.dumps(reports) if as_json else as_table(reports))


def _chunk(row: Row, start: int, end: int, text: str) -> Hit:
    """With only the fields that the scorer reads, and the text to index."""
    return Hit.model_construct(  # type: ignore[call-arg]
        source="", source_id=row.id, path=row.title, start=start, end=end, text=text
    )


def _split(row: Row, size: int) -> Iterator[Hit]:
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        chunk_size=size, chunk_overlap=200, add_start_index=True
    )
    for piece in splitter.create_documents([row.text]):
        start, text = piece.metadata["start_index"], piece.page_content
        yield _chunk(row, start, start + len(text), text)


def _own_chunks(labelled: LabelledSet, row: Row) -> Iterator[Hit]:
    if not row.text.strip():
        return
    if labelled.collection == "code":
        document = chunk_code(row.title, row.text)
    else:
        document = chunk_document(Document(row.text, "text", (Block(0),)), row.title)
    for chunk in document.chunks:
        text = f"{chunk.context}\n{document.text[chunk.start : chunk.end]}"
        yield _chunk(row, chunk.start, chunk.end, text)


def _search(labelled: LabelledSet, chunks: dict[str, list[Hit]]) -> dict[str, dict[str, list[Hit]]]:
    """Each method's hits, by the query's id. The scope '' serves every query."""
    embedder = embedder_for(str(ModelSpec.parse("local")), Settings())
    results: dict[str, dict[str, list[Hit]]] = defaultdict(dict)
    for scope, hits in chunks.items():
        vectors = np.array([embedder.embed_documents([hit.text])[0] for hit in hits])
        with closing(_Keywords([hit.text for hit in hits])) as keywords:
            for query in (q for q in labelled.queries if scope in ("", q.scope)):
                similarities = vectors @ embedder.embed_query(query.query, labelled.collection)
                rankings = {
                    "cosine": np.argsort(-similarities).tolist(),
                    "BM25": keywords.rank(query.query),
                }
                rankings["fused"] = _fused(*rankings.values())
                for method, ranking in rankings.items():
                    results[method][query.id] = [hits[place] for place in ranking[:_HITS]]
    return results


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
