"""`scripts/bench baseline`: what a default LangChain pipeline scores on a set of meetings."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.quality import LabelledSet, show_scores
from groundwell.errors import InvalidRequestError
from groundwell.models.registry import embedder_for
from groundwell.models.spec import ModelSpec
from groundwell.settings import Settings

HITS = 50


def run(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set.")],
    one_contract: Annotated[
        bool, typer.Option("--one-contract", help="Search all meetings at once.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score RecursiveCharacterTextSplitter (1,000 characters, overlap 200) and cosine."""
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    labelled = LabelledSet(folder)
    if labelled.is_code:
        raise InvalidRequestError("The baseline is for meetings.", "Give a set of meetings.")
    splitter = RecursiveCharacterTextSplitter(
        chunk_size=1000, chunk_overlap=200, add_start_index=True
    )
    embedder = embedder_for(str(ModelSpec.parse("local")), Settings())
    with tempfile.TemporaryDirectory(prefix="groundwell-bench-") as scratch:
        corpus, run_file = Path(scratch) / "corpus", Path(scratch) / "run.jsonl"
        labelled.prepare(corpus)
        pieces = splitter.create_documents(
            [(corpus / scope).read_bytes().decode() for scope in labelled.scopes],
            [{"path": scope} for scope in labelled.scopes],
        )
        vectors = np.array([embedder.embed_documents([p.page_content])[0] for p in pieces])
        spans = [
            {"path": p.metadata["path"], "start": start, "end": start + len(p.page_content)}
            for p in pieces
            for start in [p.metadata["start_index"]]
        ]
        with run_file.open("w") as run:
            for query in labelled.queries:
                similarities = vectors @ embedder.embed_query(query["query"], "knowledge")
                ranked = (spans[index] for index in np.argsort(-similarities))
                results = [s for s in ranked if one_contract or s["path"] == query["scope"]]
                print(json.dumps({"id": query["id"], "results": results[:HITS]}), file=run)
        show_scores(labelled.score(run_file), as_json)
