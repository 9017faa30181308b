"""Fills a topic's `{{key.field}}` from the recipe's records."""

import re

from pydantic import JsonValue

from groundwell.engine.assembly.layouts import Records
from groundwell.engine.store.recipes import Topic
from groundwell.engine.wording import some_of
from groundwell.errors import UnprocessableError

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+(?:\.\w+)+)\s*\}\}")
# The start of a long text says what it is about, and keeps the search quick.
_LONGEST_VALUE = 2000


def query_of(topic: Topic, records: Records) -> str | None:
    """None if the records give the topic nothing to search for."""
    if not topic.is_template:
        return topic.query
    values = {
        path: " ".join(_texts(dict(records), path.split("."), topic.name, path))[:_LONGEST_VALUE]
        for path in _PLACEHOLDER.findall(topic.query)
    }
    if not "".join(values.values()).strip():
        return None
    return _PLACEHOLDER.sub(lambda found: values[found[1]], topic.query)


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
