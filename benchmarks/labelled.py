"""Labelled sets, each read as rows of a table and questions about them."""

import hashlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundwell.api.base import Collection
from groundwell.cli.evaluation.questions import Expected
from groundwell.errors import InvalidRequestError, UnavailableError

Json = dict[str, Any]


@dataclass(frozen=True)
class Row:
    id: str
    scope: str
    title: str
    text: str
    date: str | None = None
    thread: str | None = None
    author: str | None = None


@dataclass(frozen=True)
class Query:
    id: str
    scope: str
    group: str
    query: str
    expected: list[Expected]


@dataclass(frozen=True)
class LabelledSet:
    name: str
    collection: Collection
    rows: list[Row]
    queries: list[Query]
    is_catalogue: bool = False
    """True for a search-box benchmark, in which only the first hit counts."""


def read_set(
    folder: Path, workspace: Path, scopes: list[str] | None = None, sample: int | None = None
) -> LabelledSet:
    """Read a set in a format of docs/internals/development.md.

    Downloads are kept in `workspace`.
    """
    folder = folder.resolve()
    if not (folder / "queries.jsonl").is_file():
        raise InvalidRequestError(f"{folder} has no queries.jsonl.", "Give the folder of a set.")
    lines = _json_lines(folder / "queries.jsonl")
    if lines and "right" in lines[0]:
        return _read_catalogue(folder, _sampled(lines, sample))
    queries = [
        Query(q["id"], q["scope"], q["group"], q["query"], _expected(q))
        for q in _sampled([q for q in lines if not scopes or q["scope"] in scopes], sample)
    ]
    manifest = json.loads(file.read_bytes()) if (file := folder / "set.json").is_file() else {}
    if (folder / "rows.jsonl").is_file():
        rows = [Row(**row) for row in _json_lines(folder / "rows.jsonl")]
    elif "corpora" in manifest:
        rows = [row for corpus in manifest["corpora"] for row in _package_rows(corpus, workspace)]
    else:
        files = sorted((folder / "transcripts").glob("*"))
        rows = [Row(file.name, file.name, file.name, file.read_bytes().decode()) for file in files]
    rows = [row for row in rows if not scopes or row.scope in scopes]
    if not (rows and queries):
        raise InvalidRequestError(f"{folder} has no rows or no queries.", "Check --scope.")
    collection: Collection = "code" if manifest.get("task") == "code" else "knowledge"
    return LabelledSet(folder.name, collection, rows, queries)


def _read_catalogue(folder: Path, lines: list[Json]) -> LabelledSet:
    """Read a catalogue as a set with one scope, named after its folder."""
    name, file = folder.name, folder / "rows.jsonl"
    rows = [
        Row(str(row["id"]), name, row["title"], row["body"])
        for row in (_json_lines(file) if file.is_file() else ())
    ]
    queries = [
        Query(q["query"], name, q["kind"], q["query"], [Expected(row=str(r)) for r in q["right"]])
        for q in lines
    ]
    expected = {one.row for query in queries for one in query.expected}
    if not rows or not expected <= {row.id for row in rows}:
        raise InvalidRequestError(
            f"{file} lacks rows that the queries expect.", "Make both files from one catalogue."
        )
    return LabelledSet(name, "knowledge", rows, queries, is_catalogue=True)


def _sampled(queries: list[Json], sample: int | None) -> list[Json]:
    return random.Random(0).sample(queries, sample) if sample and sample < len(queries) else queries


def _json_lines(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def _expected(query: Json) -> list[Expected]:
    labels = query.get("gold") or query["spans"]
    return [
        Expected(row=one.get("id") or one["path"], start=one.get("start"), end=one.get("end"))
        for one in ({"id": label} if isinstance(label, str) else label for label in labels)
    ]


def _package_rows(corpus: Json, workspace: Path) -> Iterator[Row]:
    """A release's source files, without its tests."""
    scope, unpacked = corpus["scope"], workspace / "packages" / corpus["sha256"]
    if not unpacked.exists():
        _download(corpus, unpacked)
    root = unpacked / corpus["root"]
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root)
        is_test = "tests" in path.parts or {".test", ".spec"} & set(path.suffixes)
        if file.suffix in corpus["suffixes"] and not is_test:
            title = path.as_posix()
            yield Row(f"{scope}/{title}", scope, title, file.read_bytes().decode())


def _download(corpus: Json, target: Path) -> None:
    name, version = corpus["package"], corpus["version"]
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command, kind = {
        "pypi": ([*pip, f"{name}=={version}"], "zip"),
        "npm": (["npm", "pack", "--ignore-scripts", f"{name}@{version}"], "gztar"),
    }[corpus["registry"]]
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode:
            raise UnavailableError(f"{name} could not be downloaded.", done.stderr.strip())
        (archive,) = Path(scratch).iterdir()
        if hashlib.sha256(archive.read_bytes()).hexdigest() != corpus["sha256"]:
            raise UnavailableError(f"{archive.name} does not have the checksum in set.json.")
        shutil.unpack_archive(archive, target, kind, filter=None if kind == "zip" else "data")
