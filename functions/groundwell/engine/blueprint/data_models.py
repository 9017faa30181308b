"""The types that hold a project's data: tables and stored models first, then plain records."""

import re
from collections import defaultdict
from collections.abc import Iterator

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.project import Project
from groundwell.engine.store.project_map import Definition
from groundwell.engine.wording import some_of
from groundwell.text.labels import verbatim
from groundwell.text.languages import language_named

_STORED, _VALIDATED, _PLAIN = 12.0, 3.0, 1.0
_BASES = {
    **dict.fromkeys(("Model", "SQLModel", "DeclarativeBase", "ApplicationRecord"), _STORED),
    **dict.fromkeys(("BaseModel", "Schema", "Struct", "Codable"), _VALIDATED),
    **dict.fromkeys(("NamedTuple", "TypedDict"), _PLAIN),
}
_STORED_MARK = re.compile(r"\W+(Entity|Table|Document|Model)\b")
_STORED_FIELD = re.compile(r"__tablename__|[^=]*+= ?[\w.]*?\b(mapped_column|Column)\(")
_PLAIN_MARK = re.compile(r"\W+(\w+\.)?(dataclass|define|frozen|Data|Serializable)\b")
_RECORD_KINDS = ("interface", "record", "struct", "type")
_ARGUMENT_NAMES = ("Args", "Config", "Options", "Params", "Props")
_NAME_FIRST = re.compile(
    r"(?:(?:pub(?:\(\w+\))?|public|private|protected|readonly|static|declare|override|val|var|let)"
    r"\s+)*[\"'`]?([\w$]+)"
)
_NAME_LAST = re.compile(r"(\w+)\W*$")
_LINK = re.compile(
    r"(?:\breferences\s+|(?:ForeignKey|OneToOneField|ManyToManyField)\(\s*[\"']?)([\w.]+)(?=[\s,()\"']|$)",
    re.IGNORECASE,
)
_NOT_DATA = re.compile(r"_|model_config\b|\w+\.|\w+ = [\w.]*Manager\(")
_MOST_FIELDS = 8


def data_models(project: Project) -> Section:
    ranked = []
    for path, models in _by_file(project).items():
        for place, (weight, definition) in enumerate(sorted(models, key=lambda pair: -pair[0])):
            text = _describe(definition, project.files[path].language)
            # One file of many types must not crowd out the rest.
            ranked.append((-weight / (1 + place / 8), Entry(text, "data model", verbatim(path))))
    entries = [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
    return Section("## Data models", 0.14, entries, is_inline=True)


def _by_file(project: Project) -> dict[str, list[tuple[float, Definition]]]:
    inherited = _inherited_weights(project)
    found: dict[str, list[tuple[float, Definition]]] = defaultdict(list)
    # A later migration may define a table again.
    tables: dict[tuple[str, str], tuple[str, Definition]] = {}
    for path, definition in _types(project):
        if definition.kind == "table":
            tables[definition.parent, definition.name] = path, definition
        elif kind_weight := _weight(definition, inherited):
            weight = kind_weight * project.graph.name_weight(path, definition.name)
            found[path].append((weight * min(len(definition.fields) + 1, 5), definition))
    for path, table in tables.values():
        found[path].append((_STORED * project.graph.name_weight(path, table.name) * 5, table))
    return found


def _types(project: Project) -> Iterator[tuple[str, Definition]]:
    for path, module in project.code.items():
        yield from ((path, d) for d in module.definitions if d.is_outer and d.exported)


def _inherited_weights(project: Project) -> dict[str, float]:
    """Known bases, and the project's classes that descend from them."""
    children: dict[str, list[str]] = defaultdict(list)
    for _, definition in _types(project):
        for base in definition.bases:
            children[_base_name(base)].append(definition.name)
    weights = dict(_BASES)
    queue = list(weights)
    for base in queue:
        for child in children[base]:
            if child not in weights:
                weights[child] = weights[base]
                queue.append(child)
    return weights


def _weight(definition: Definition, inherited: dict[str, float]) -> float:
    if any(map(_STORED_MARK.match, definition.decorators)):
        return _STORED
    if any(map(_STORED_FIELD.match, definition.fields)):
        return _STORED
    by_base = max((inherited.get(_base_name(base), 0) for base in definition.bases), default=0)
    if by_base == _STORED or (by_base and definition.fields):
        return by_base
    is_record = definition.kind in _RECORD_KINDS or any(
        map(_PLAIN_MARK.match, definition.decorators)
    )
    is_data = len(definition.fields) > 1 and not definition.name.endswith(_ARGUMENT_NAMES)
    return _PLAIN if is_record and is_data else 0


def _base_name(base: str) -> str:
    return re.split(r"\.|::|\\", re.split(r"[\[<(]", base)[0])[-1].strip()


def _describe(definition: Definition, language: str | None) -> str:
    fields = list(dict.fromkeys(filter(None, (_field(f, language) for f in definition.fields))))
    name = definition.name
    if definition.kind == "table":
        name = "table " + ".".join(filter(None, (definition.parent, name)))
    elif definition.bases and not fields:
        return verbatim(f"{name} extends {_base_name(definition.bases[0])}")
    return verbatim(name) + (f"({some_of(fields, _MOST_FIELDS)})" if fields else "")


def _field(text: str, language: str | None) -> str | None:
    if language_named(language).is_type_first:
        match = _NAME_LAST.search(re.split(r"[={\[]", text.replace("[]", ""))[0].rstrip())
    else:
        match = _NAME_FIRST.match(text)
    if match is None or _NOT_DATA.match(text) or (language == "python" and match[1].isupper()):
        return None
    link = _LINK.search(text)
    return f"{match[1]} -> {link[1].rpartition('.')[2]}" if link else match[1]
