"""`scripts/bench entities`: compare the entities of a Python package with what `ast` finds."""

import ast
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import psutil
import typer

from groundwell.errors import InvalidRequestError, SkippedDocumentError
from groundwell.text.chunking.code import chunk_code
from groundwell.text.reading.encodings import decode_text


class Found(NamedTuple):
    path: str
    entity_type: str
    name: str
    line: int
    end_line: int | None


def run(
    folder: Annotated[Path, typer.Argument(help="A folder of Python files, such as Django's.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check entities against Python's own parser, and time the chunker."""
    figures = measure(folder)
    if as_json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        print(f"{name:24} {value}")


def measure(folder: Path) -> dict[str, object]:
    expected: set[Found] = set()
    actual: set[Found] = set()
    lines = chunks = 0
    seconds = 0.0
    for file in sorted(folder.rglob("*.py")):
        path, data = file.relative_to(folder).as_posix(), file.read_bytes()
        try:
            expected.update(_definitions(path, ast.parse(data), in_class=False))
            started = time.process_time()
            document = chunk_code(path, decode_text(data))
        except (SyntaxError, ValueError, SkippedDocumentError):
            continue
        seconds += time.process_time() - started
        lines += document.chunks[-1].end_line
        chunks += len(document.chunks)
        actual.update(
            Found(path, entity.entity_type, entity.name, entity.line_number, entity.end_line)
            for entity in document.entities[1:]
        )
    if not expected:
        raise InvalidRequestError(f"{folder} defines nothing in Python.", "Give a package.")
    seconds += sum(sum(parser.cpu_times()[:2]) for parser in psutil.Process().children())
    started_right = {found[:4] for found in expected} & {found[:4] for found in actual}
    return {
        "lines": lines,
        "definitions": len(expected),
        "rightTypeNameAndLine": len(started_right),
        "rightEndLineToo": len(expected & actual),
        "invented": len(actual) - len(started_right),
        "chunks": chunks,
        "cpuMillisecondsPerChunk": round(1000 * seconds / chunks, 2),
        "firstMisses": [f"{miss.path}:{miss.line}" for miss in sorted(expected - actual)[:10]],
    }


def _definitions(path: str, parent: ast.AST, in_class: bool) -> Iterator[Found]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            is_class = isinstance(node, ast.ClassDef)
            entity_type = "class" if is_class else "method" if in_class else "function"
            yield Found(path, entity_type, node.name, node.lineno, node.end_lineno)
            yield from _definitions(path, node, is_class)
        elif not isinstance(node, ast.expr):
            yield from _definitions(path, node, in_class)
