"""Reads questions with their expected rows, from JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_snake

from groundwell.api.base import Key, Request, Text
from groundwell.api.search import Hit, SearchRequest
from groundwell.client import build_request
from groundwell.errors import InvalidRequestError

_SCOPE_FIELDS = frozenset({"project_id", "contract_id", "scopes", "collection"})
_FORMAT = 'Write one question a line, such as {"query": "late refund", "expected": ["42"]}.'


class Expected(Request):
    """A row that answers a question or, with `start` and `end`, a span of its text."""

    row: Key
    """Its `sourceId` or its `path`."""
    source: Text | None = None
    start: Annotated[int, Field(ge=0)] | None = None
    end: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_key(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"row": given}

    @model_validator(mode="after")
    def _has_whole_span(self) -> Self:
        if (self.start, self.end) != (None, None) and not self.span:
            raise ValueError("a span needs a start and a greater end")
        return self

    @property
    def span(self) -> range:
        return range(0) if self.start is None or self.end is None else range(self.start, self.end)

    def is_row_of(self, hit: Hit) -> bool:
        return self.row in (hit.source_id, hit.path) and self.source in (None, hit.source)


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


class Question(Request):
    """Any further field, such as `contractId` or `where`, is sent with its search."""

    model_config = ConfigDict(extra="allow")

    id: Key
    query: Text
    expected: Annotated[list[Expected], BeforeValidator(_as_list), Field(min_length=1)]

    @property
    def names_scope(self) -> bool:
        return not _SCOPE_FIELDS.isdisjoint(self._own_fields())

    def request(self, shared: Mapping[str, Any], scope: Mapping[str, Any]) -> SearchRequest:
        """The question's own fields override those that all questions share."""
        given = {**shared, **({} if self.names_scope else scope)}
        fields = {to_snake(name): value for name, value in given.items()} | self._own_fields()
        with self.named_in_errors():
            return build_request(SearchRequest, fields | {"query": self.query})

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InvalidRequestError as error:
            raise InvalidRequestError(
                f"{self.id}: {error.message}", error.hint, code=error.code
            ) from error

    def _own_fields(self) -> dict[str, Any]:
        return {to_snake(name): value for name, value in (self.model_extra or {}).items()}


def read_questions(file: Path) -> list[Question]:
    try:
        text = file.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InvalidRequestError(f"{file} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InvalidRequestError(f"{file} is not UTF-8.", "Save it as UTF-8.") from error
    is_csv = file.suffix.lower() == ".csv"
    questions = []
    for line, fields in _csv_records(text) if is_csv else _json_records(text):
        try:
            questions.append(build_request(Question, {"id": f"line {line}", **fields}))
        except InvalidRequestError as error:
            hint = "The header must name the columns query and expected." if is_csv else _FORMAT
            raise InvalidRequestError(f"Line {line}: {error.message}", hint) from error
    if not questions:
        raise InvalidRequestError(f"{file} holds no question.", _FORMAT)
    return questions


def _json_records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InvalidRequestError(f"Line {number} is not JSON: {error.msg}.", _FORMAT) from None
        if not isinstance(record, dict):
            raise InvalidRequestError(f"Line {number} is not a JSON object.", _FORMAT)
        yield number, record


def _csv_records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Lines that differ only in `expected` are one question."""
    merged: dict[tuple[tuple[str, str], ...], tuple[int, dict[str, Any]]] = {}
    for line, record in _csv_lines(text):
        fields = {name.strip(): value.strip() for name, value in record.items() if value}
        if not fields:
            continue
        row = fields.pop("expected", None)
        _, question = merged.setdefault(tuple(fields.items()), (line, fields | {"expected": []}))
        if row and row not in question["expected"]:
            question["expected"].append(row)
    yield from merged.values()


def _csv_lines(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    # Unless it is strict, a quote that is never closed swallows the questions after it.
    reader = csv.DictReader(io.StringIO(text, newline=""), strict=True)
    hint = "Put double quotes around a value that holds a comma or a quote, and double that quote."
    try:
        for record in reader:
            if None in record:
                raise InvalidRequestError(
                    f"Line {reader.line_num} has more values than the header has columns.", hint
                )
            yield reader.line_num, record
    except csv.Error as error:
        raise InvalidRequestError(
            f"Line {reader.line_num + 1} is not valid CSV: {error}.", hint
        ) from None
