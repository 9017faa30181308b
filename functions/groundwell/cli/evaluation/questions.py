"""Questions with their expected rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_snake

from groundwell.api.base import Key, Request, Text
from groundwell.api.search import Hit, SearchRequest
from groundwell.cli.evaluation.files import FORMAT, read_records
from groundwell.client import build_request
from groundwell.errors import InvalidRequestError

_SCOPE_FIELDS = frozenset({"project_id", "contract_id", "scopes", "collection"})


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
    """One question of the file. Any further field, such as `where`, is sent with its search."""

    model_config = ConfigDict(extra="allow")

    id: Key
    query: Text
    expected: Annotated[list[Expected], BeforeValidator(_as_list), Field(min_length=1)]

    @property
    def names_scope(self) -> bool:
        return not _SCOPE_FIELDS.isdisjoint(self._own_fields())

    def request(self, shared: Mapping[str, Any], scope: Mapping[str, Any]) -> SearchRequest:
        """Build this question's search. Its own fields override the command's options."""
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
    questions = []
    for place, fields in read_records(file):
        try:
            questions.append(build_request(Question, {"id": place, **fields}))
        except InvalidRequestError as error:
            raise InvalidRequestError(f"{place.capitalize()}: {error.message}", FORMAT) from error
    if not questions:
        raise InvalidRequestError(f"{file} holds no question.", FORMAT)
    return questions
