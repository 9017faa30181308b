"""Fills a topic's `{{key.field}}` from the recipe's records."""

import re

from pydantic import JsonValue, ValidationError

from groundwell.api.filters import KnowledgeFilters
from groundwell.engine.assembly.layouts import Records
from groundwell.engine.store.recipes import Topic
from groundwell.engine.wording import some_of
from groundwell.errors import UnprocessableError

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+(?:\.\w+)+)\s*\}\}")
# Use only this many characters of a value. Its start gives the subject, and the search stays quick.
_LONGEST_VALUE = 2000


def query_of(topic: Topic, records: Records) -> str | None:
    """The topic's query with its placeholders filled, or None if their values are all empty."""
    if not topic.is_template:
        return topic.query
    values = {
        path: " ".join(_texts(dict(records), path.split("."), topic.name, path))[:_LONGEST_VALUE]
        for path in _PLACEHOLDER.findall(topic.query)
    }
    if not "".join(values.values()).strip():
        return None
    return _PLACEHOLDER.sub(lambda found: values[found[1]], topic.query)


def dates_of(topic: Topic, records: Records) -> dict[str, str | None]:
    """The topic's `date_from` and `date_to` with placeholders filled.

    A null value sets no bound.
    """
    dates = {"date_from": topic.date_from, "date_to": topic.date_to}
    for name, text in dates.items():
        if text and (placeholder := _PLACEHOLDER.fullmatch(text)):
            path = placeholder[1]
            dates[name] = " ".join(_texts(dict(records), path.split("."), topic.name, path)) or None
            if not _is_date(dates[name]):
                raise UnprocessableError(
                    f"The topic {topic.name} takes a date from {text}, which is not one.",
                    "Return one date or timestamp there, or null.",
                )
    return dates


def _is_date(text: str | None) -> bool:
    try:
        KnowledgeFilters.model_validate({"date_from": text})
    except ValidationError:
        return False
    # Require the form YYYY-…, because pydantic also accepts a number as seconds since 1970.
    return text is None or text[4:5] == "-"


def _texts(value: JsonValue, fields: list[str], topic: str, path: str) -> list[str]:
    """The values at `fields` below `value`. A list gives those of each of its items."""
    if value is None:
        return []
    if isinstance(value, list):
        return [text for item in value for text in _texts(item, fields, topic, path)]
    if not fields:
        return (
            _texts([*value.values()], [], topic, path) if isinstance(value, dict) else [str(value)]
        )
    if isinstance(value, dict) and fields[0] in value:
        return _texts(value[fields[0]], fields[1:], topic, path)
    known = some_of(list(value), 20) if isinstance(value, dict) and value else "none"
    raise UnprocessableError(
        f"The topic {topic} asks for {{{{{path}}}}}, but the records have no {fields[0]} there.",
        f"Correct the topic, or return it from the recipe's function. The fields there: {known}.",
    )
