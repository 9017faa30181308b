"""`scripts/bench docstrings`: a passage-level set, from any Python packages.

A function's docstring gives the query, and the function is the answer. Every docstring is removed
from the files, so that no query can match its own words.
"""

import ast
import dataclasses
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.labelled import Json, Row
from benchmarks.speed.wheels import python_files

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_FIRST_SENTENCE = re.compile(r".*?(?:\.\s|\n\s*\n|$)", re.DOTALL)
_FEWEST_WORDS = 5
_FEWEST_LINES = 4


def run(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="Where to write the set.")],
    packages: Annotated[list[str], typer.Argument(help="Such as requests==2.32.3.")],
    queries: Annotated[int, typer.Option(min=1, help="The most for each package.")] = 100,
) -> None:
    """Make a labelled set for `quality` and `baseline` from the docstrings of packages."""
    rows: list[Json] = []
    chosen: list[Json] = []
    for package in packages:
        found: list[Json] = []
        for path, source in python_files(package, folder).items():
            text, docstrings = without_docstrings(source)
            row = Row(f"{package}/{path}", package, path, text)
            rows.append(dataclasses.asdict(row))
            found += _queries(row, docstrings)
        # A sentence that two functions share has no one answer.
        uses = Counter(query["query"] for query in found)
        found = [query for query in found if uses[query["query"]] == 1]
        chosen += random.Random(0).sample(found, min(queries, len(found)))
    (folder / "set.json").write_text(json.dumps({"task": "code"}))
    for name, records in (("rows.jsonl", rows), ("queries.jsonl", chosen)):
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    print(f"{len(rows)} files, {len(chosen)} queries")


def without_docstrings(source: str) -> tuple[str, list[str | None]]:
    """The text, and each function's docstring in the order of `_functions`."""
    tree, lines = ast.parse(source), source.split("\n")
    dropped: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Module)) and ast.get_docstring(node):
            first = node.body[0]
            dropped.update(range(first.lineno, first.end_lineno or 0))
            # The last line stands in for a body that would be empty, or keeps a one-line header.
            before = lines[first.lineno - 1][: first.col_offset]
            if len(node.body) == 1 or before.strip():
                lines[(first.end_lineno or 0) - 1] = f"{before}..."
            else:
                dropped.add(first.end_lineno or 0)
    text = "\n".join(line for number, line in enumerate(lines, 1) if number not in dropped)
    return text, [ast.get_docstring(function) for function in _functions(tree)]


def _functions(tree: ast.AST) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    return [node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]


def _queries(row: Row, docstrings: list[str | None]) -> Iterator[Json]:
    starts = [0, *accumulate(len(line) + 1 for line in row.text.split("\n"))]
    for function, docstring in zip(_functions(ast.parse(row.text)), docstrings, strict=True):
        words = _FIRST_SENTENCE.findall(docstring or "")[0].split()
        first, last = function.lineno, function.end_lineno or 0
        if len(words) >= _FEWEST_WORDS and last - first + 1 >= _FEWEST_LINES:
            yield {
                "id": f"{row.id}:{first}",
                "scope": row.scope,
                "group": row.scope,
                "query": " ".join(words),
                "spans": [{"id": row.id, "start": starts[first - 1], "end": starts[last] - 1}],
            }
