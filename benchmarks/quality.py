"""`scripts/bench quality`: index a labelled set, search it over HTTP, and score the results."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.product import Product, working_folder
from groundwell.api.routes import SEARCH
from groundwell.client import Client
from groundwell.errors import GroundwellError, InvalidRequestError

Json = dict[str, Any]


class LabelledSet:
    """A folder with `set.json` and `queries.jsonl`, and its scorer, `score.py`, beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._scorer = self.folder.parent / "score.py"
        manifest, queries = self.folder / "set.json", self.folder / "queries.jsonl"
        for needed in (manifest, queries, self._scorer):
            if not needed.is_file():
                raise InvalidRequestError(f"{needed} is missing.", "Give the folder of a set.")
        self.is_code = json.loads(manifest.read_bytes())["task"] == "code"
        lines = queries.read_bytes().splitlines()
        self.queries: list[Json] = [json.loads(line) for line in lines if line.strip()]
        self.scopes: list[str] = sorted({query["scope"] for query in self.queries})

    def prepare(self, corpus: Path) -> None:
        """Lay out the corpus, unless an earlier run finished doing so."""
        if not corpus.exists():
            with tempfile.TemporaryDirectory(dir=corpus.parent) as scratch:
                self._run_scorer("prepare", Path(scratch) / "corpus")
                (Path(scratch) / "corpus").rename(corpus)

    def score(self, run_file: Path) -> Json:
        *groups, overall = self._run_scorer("score", run_file).splitlines()
        by_group = (line.partition(" {") for line in groups)
        scores = {name: json.loads("{" + metrics) for name, _, metrics in by_group}
        return {**json.loads(overall), "groups": scores}

    def _run_scorer(self, action: str, path: Path) -> str:
        command = [sys.executable, str(self._scorer), action, str(self.folder), str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise GroundwellError(f"`score.py {action}` failed: {done.stderr.strip()}")
        return done.stdout


def run(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set.")],
    vectors: Annotated[bool, typer.Option(help="Without vectors, no model is used.")] = True,
    model: Annotated[str, typer.Option(help="The embedding model.")] = "local",
    one_contract: Annotated[
        bool, typer.Option("--one-contract", help="Search all the meetings for every question.")
    ] = False,
    keep: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Keep the corpus, the stack's home and the run file here."
        ),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Hits to ask for.")] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score search on a set of code or of meetings, through the public HTTP interface."""
    labelled = LabelledSet(folder)
    if one_contract and labelled.is_code:
        raise InvalidRequestError("--one-contract is for a set of meetings.", "Leave it out.")
    with working_folder(keep) as workspace:
        corpus = workspace / labelled.folder.name
        labelled.prepare(corpus)
        # A home for each choice, so that a run without vectors leaves the kept ones alone.
        home = workspace / ("home" if vectors else "home-no-vectors")
        product = Product(home, model if vectors else "none")
        with product.running() as client:
            scopes = _index(product, labelled, corpus, one_contract, vectors)
            rows = [
                _search(client, query, scopes[query["scope"]] | {"limit": limit})
                for query in labelled.queries
            ]
        run_file = workspace / "run.jsonl"
        run_file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        _show_scores(labelled.score(run_file), as_json)


def _index(
    product: Product, labelled: LabelledSet, corpus: Path, one_contract: bool, vectors: bool
) -> dict[str, Json]:
    """Index every scope, and return the fields that search each."""

    def store(*arguments: str | Path) -> Json:
        print(f"Indexing {arguments[-1]}", file=sys.stderr)
        report = product.command(*arguments)
        if not report["freshness"]["fresh"] or bool(report["model"]) != vectors:
            raise GroundwellError(
                f"{arguments[-1]} is not indexed as asked, so a score would mislead: "
                f"the model is {report['model']}, and freshness is {report['freshness']}."
            )
        return {key: report[key] for key in ("projectId", "contractId") if key in report}

    name, scopes = labelled.folder.name, labelled.scopes
    if labelled.is_code:
        return {s: store("index", corpus / s, "--project", f"{name}/{s}") for s in scopes}
    ingest = ("ingest", "--type", "transcript")
    if one_contract:
        return dict.fromkeys(scopes, store(*ingest, corpus, "--contract", name))
    return {s: store(*ingest, corpus / s, "--contract", f"{name}/{s}") for s in scopes}


def _search(client: Client, query: Json, fields: Json) -> Json:
    reply = client.send(SEARCH, {"query": query["query"], **fields})
    if not reply.freshness.fresh:
        raise GroundwellError(f"{query['id']} was not answered in full: {reply.freshness}.")
    prefix = f"{query['scope']}/" if "projectId" in fields else ""
    results = [{"path": prefix + h.path, "start": h.start, "end": h.end} for h in reply.hits]
    return {"id": query["id"], "results": results}


def _show_scores(scores: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores))
        return
    rows = scores["groups"] | {"all": scores}
    metrics = [name for name in scores if "@" in name]
    print(f"{'':20}", *(f"{name:>12}" for name in [*metrics, "queries"]))
    for group, row in rows.items():
        print(f"{group:20}", *(f"{row[name]:12.3f}" for name in metrics), f"{row['queries']:12}")
