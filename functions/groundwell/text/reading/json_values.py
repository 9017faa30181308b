"""JSON: an editor's document as prose, turns as a transcript, and the rest as `key: value`."""

import json
from collections.abc import Iterator

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.editor_trees import fields_of
from groundwell.text.reading.editors import add_editor_document
from groundwell.text.reading.json_turns import add_turns, is_turn_list, is_word_list

_MAX_PATH_CHARACTERS = 200


def parse_json(text: str) -> object | None:
    """An object or array, a list for JSON Lines, or None if the text is not JSON."""
    try:
        value: object = json.loads(text)
    except ValueError:
        try:
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        except ValueError:
            return None
    return value


def read_json(value: object, builder: Builder) -> str:
    """Returns the format's name."""
    if editor := add_editor_document(value, builder):
        return editor
    _add_value(value, "", builder)
    return "json"


def _add_value(value: object, path: str, builder: Builder) -> None:
    """An object's simple fields make one paragraph, and each nested value follows it."""
    if isinstance(value, list) and is_turn_list(value):
        add_turns(value, builder)
        return
    lines, nested = [], []
    for name, member in _members(_without_repeats(value), path):
        if not _is_simple(member):
            nested.append((name, member))
        elif text := _simple_text(member):
            lines.append(f"{name}: {text}" if name else text)
    speaker = fields_of(value).get("speaker")
    builder.paragraph(
        "\n".join(lines), one_line(speaker, 100) if isinstance(speaker, str) else None
    )
    for name, member in nested:
        if not add_editor_document(member, builder):
            _add_value(member, one_line(name, _MAX_PATH_CHARACTERS), builder)


def _without_repeats(value: object) -> object:
    """Beside its turns, a transcript often has the same words again, one by one."""
    lists = [member for member in fields_of(value).values() if isinstance(member, list)]
    if not any(is_turn_list(member) and not is_word_list(member) for member in lists):
        return value
    return {key: member for key, member in fields_of(value).items() if not is_word_list(member)}


def _members(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from ((f"{path}.{key}" if path else key, member) for key, member in value.items())
    elif isinstance(value, list):
        yield from ((path, item) for item in value)
    else:
        yield path, value


def _is_simple(value: object) -> bool:
    if isinstance(value, list):
        return {dict, list}.isdisjoint(map(type, value))
    return not isinstance(value, dict)


def _simple_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_simple_text, value)))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()
