"""Reads a question file: JSON Lines, a JSON array, or a table as CSV or in a workbook."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from groundwell.errors import GroundwellError, InvalidRequestError
from groundwell.settings import Settings
from groundwell.text.reading.delimited import csv_rows, find_separator, without_hint
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.reader import read_document
from groundwell.text.reading.signatures import binary_format
from groundwell.text.reading.tables import cells_of
from groundwell.text.reading.text import lines_of

FORMAT = (
    'Write one question a line, such as {"query": "late refund", "expected": ["42"]}, '
    "or a table with the columns query and expected."
)
_QUOTING = "Put double quotes around a value that holds a comma or a quote, and double that quote."
_COLUMNS = ("query", "expected", "id")
_ARRAY_START = re.compile(r"\s*\[")

Record = tuple[str, dict[str, Any]]
"""A place in the file, such as `line 3`, and a question's fields."""
_Row = tuple[str, list[str]]


def read_records(file: Path) -> Iterator[Record]:
    try:
        data = file.read_bytes()
        if binary_format(data):
            return _table_records(_sheet_rows(data, file.name))
        text = decode_text(data).removeprefix("\ufeff") if data else ""
    except OSError as error:
        raise InvalidRequestError(f"{file} cannot be read: {error.strerror}.") from error
    except GroundwellError as error:
        raise InvalidRequestError(f"{file} cannot be read: {error.message}", error.hint) from error
    suffix = file.suffix.lower()
    is_json = suffix.startswith(".json") or text.lstrip()[:1] in {"{", "[", ""}
    if is_json and suffix not in {".csv", ".tsv"}:
        return _json_records(text)
    return _table_records(_csv_rows(text))


def _json_records(text: str) -> Iterator[Record]:
    if _ARRAY_START.match(text):
        values = ((f"item {n}", value) for n, value in enumerate(_parsed(text, 1), start=1))
    else:
        lines = enumerate((line for _, line in lines_of(text)), start=1)
        values = ((f"line {n}", _parsed(line, n)) for n, line in lines if line.strip())
    for place, value in values:
        if not isinstance(value, dict):
            raise InvalidRequestError(f"{place.capitalize()} is not a JSON object.", FORMAT)
        yield place, value


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InvalidRequestError(f"Line {line} is not JSON: {error.msg}.", FORMAT) from None


def _csv_rows(text: str) -> Iterator[_Row]:
    separator = find_separator(text, named_csv=True) or ","
    # Parse strictly. Otherwise a quote that is never closed would swallow the following questions.
    reader, line = csv_rows(without_hint(text), separator, strict=True), 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidRequestError(f"Line {line} is not valid CSV: {error}.", _QUOTING) from None


def _sheet_rows(data: bytes, name: str) -> list[_Row]:
    """The rows of the first sheet that has the header. Empty rows are not counted."""
    document = read_document(data, name, Settings())
    ends = [*(block.start for block in document.blocks[1:]), None]
    sheets: dict[tuple[str, ...], list[list[str]]] = {}
    for block, end in zip(document.blocks, ends, strict=True):
        sheets.setdefault(block.headings, []).append(cells_of(document.text[block.start : end]))
    rows = next((rows for rows in sheets.values() if any(map(_is_header, rows))), [])
    # Number the rows from 0, because the first block of a sheet is its name and not a row.
    return [(f"row {number}", cells) for number, cells in enumerate(rows)]


def _is_header(cells: list[str]) -> bool:
    return {"query", "expected"} <= {cell.strip().lower() for cell in cells}


def _table_records(table: Iterable[_Row]) -> Iterator[Record]:
    """Turn a table's rows into questions, skipping any rows above the header.

    Rows that differ only in `expected` are merged into one question.
    """
    rows = ((place, [cell.strip() for cell in cells]) for place, cells in table)
    header = next((cells for _, cells in rows if _is_header(cells)), None)
    if header is None:
        raise InvalidRequestError("No row names the columns query and expected.", FORMAT)
    names = [name.lower() if name.lower() in _COLUMNS else name for name in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InvalidRequestError(f"Two columns are named {repeated[0]}.", "Keep one of them.")
    merged: dict[tuple[tuple[str, str], ...], Record] = {}
    for place, cells in rows:
        if any(cells[len(names) :]):
            raise InvalidRequestError(
                f"{place.capitalize()} has more values than the header has columns.", _QUOTING
            )
        # Ignore columns with no name, which usually hold row numbers or remarks.
        fields = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
        if not fields or _is_header(cells):
            continue
        row = fields.pop("expected", None)
        _, question = merged.setdefault(tuple(fields.items()), (place, fields | {"expected": []}))
        if row and row not in question["expected"]:
            question["expected"].append(row)
    yield from merged.values()
