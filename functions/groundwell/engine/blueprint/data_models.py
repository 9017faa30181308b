"""The types that hold a project's data: tables and stored models first, then plain records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.paths import letters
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
_GO_NAMES = re.compile(r"\w+(?:,\s*\w+)*(?=\s)")
_NAME_LAST = re.compile(r"(\w+)\W*$")
# The table or model that a field refers to, in SQLAlchemy, SQLModel, Django and Drizzle.
_LINK = re.compile(
    r"""(?:(?:Column|mapped_column)\(.*ForeignKey\(|foreign_key=)["']?(?:\w+\.)*?(\w+)\.\w+["')]"""
    r"""|(?:ForeignKey|OneToOneField|ManyToManyField)\((?:to=)?["']?(?:\w+\.)?(\w+)[,)"']"""
    r"|\.references\(\(\)[^=]*=> (\w+)\."
)
_NOT_DATA = re.compile(r"_|model_config\b|\w+\.|\w+ = [\w.]*Manager\(|(\w+ )?(static|const) \w")
_MOST_FIELDS = 8


def data_models(project: Project) -> Section:
    ranked = []
    for place, models in _by_place(project).items():
        for rank, (weight, text) in enumerate(sorted(models, key=lambda pair: -pair[0])):
            # Lower the weight of each further type in a file, so that one file cannot crowd out the
            # rest.
            ranked.append((-weight / (1 + rank / 8), Entry(text, "data model", verbatim(place))))
    entries = [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
    return Section("## Data models", 0.14, entries, is_inline=True)


def row_policies(project: Project) -> Section:
    entries = []
    for table in project.sql_objects:
        if table.policies and table.path in project.code:
            named = [f"{name} ({command})" for name, command in table.policies.items()]
            text = f"- {verbatim(table.name)}: {some_of(named, _MOST_FIELDS)}"
            entries.append(Entry(text, "row policy list"))
    return Section("## Row policies", 0.06, entries)


def has_stored_models(project: Project) -> bool:
    """Whether an ORM's classes describe tables, with their columns."""
    inherited = _inherited_weights(project)
    return any(
        _weight(definition, inherited) == _STORED
        and any(_fields(each, project.files[path].language, set()) for each in definition.fields)
        for path, definition in _types(project)
    )


def _by_place(project: Project) -> dict[str, list[tuple[float, str]]]:
    """Each data model's weight and description, grouped by file or by folder of migrations."""
    inherited = _inherited_weights(project)
    found: dict[str, list[tuple[float, str]]] = defaultdict(list)
    models = {d.name for _, d in _types(project) if d.kind == "model"}
    with_fields = {d.name for _, d in _types(project) if d.fields}
    entities = _entity_framework_models(project)
    for path, definition in _types(project):
        is_entity = (path, definition.name) in entities
        kind_weight = _STORED if is_entity else _weight(definition, inherited)
        if path in project.code and kind_weight:
            weight = kind_weight * project.graph.name_weight(path, definition.name)
            language = project.files[path].language
            fields = [
                name for each in definition.fields for name in _fields(each, language, models)
            ]
            text = _describe(definition, list(dict.fromkeys(fields)), with_fields)
            found[path].append((weight * min(len(fields) + 1, 5), text))
    # Give a low weight to a table that an ORM model or another table of that name already
    # describes.
    described = set(map(letters, models))
    links = Counter(c.key.table for each in project.sql_objects for c in each.columns if c.key)
    # Of tables that weigh the same, those that the most columns refer to come first.
    for table in sorted(project.sql_objects, key=lambda each: -links[each.name]):
        if table.kind == "table" and table.path in project.code:
            name = table.name.rpartition(".")[2]
            weight = _PLAIN / 10 if letters(name) in described else _STORED * 5
            described.add(letters(name))
            columns = [f"{c.name} -> {c.key.table}" if c.key else c.name for c in table.columns]
            text = _with_fields(f"table {table.name}", columns)
            found[table.place].append((weight * project.graph.name_weight(table.path, name), text))
    return found


def _types(project: Project) -> Iterator[tuple[str, Definition]]:
    for path, module in project.modules.items():
        if project.files[path].language != "sql":
            yield from ((path, d) for d in module.definitions if d.is_outer and d.exported)


def _entity_framework_models(project: Project) -> set[tuple[str, str]]:
    """The classes that are Entity Framework models, as (path, name).

    They have no mark of their own, so they are found by `DbSet<Model>` fields in the files that use
    them.
    """
    return {
        (used, name)
        for path, definition in _types(project)
        for name in re.findall(r"\bDbSet<(\w+)>", " ".join(definition.fields))
        for used in (path, *project.graph.uses[path])
    }


def _inherited_weights(project: Project) -> dict[str, float]:
    """The weight of each known base class, and of each project class that descends from one."""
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
    if definition.kind == "model" or any(map(_STORED_MARK.match, definition.decorators)):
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


def _describe(definition: Definition, fields: list[str], with_fields: set[str]) -> str:
    text = _with_fields(definition.name, fields)
    base = _base_name(definition.bases[0]) if definition.bases else ""
    # Name the base class, since the model would otherwise seem to have only the fields that it
    # adds.
    return (
        f"{text} extends {verbatim(base)}" if base in with_fields or (base and not fields) else text
    )


def _with_fields(name: str, fields: list[str]) -> str:
    return verbatim(name) + (f"({some_of(fields, _MOST_FIELDS)})" if fields else "")


def _fields(text: str, language: str | None, models: set[str]) -> list[str]:
    """The field names in one declaration.

    Go is handled apart: it has no modifiers, so there `private` can be a field's name.
    """
    if language == "go" and (names := _GO_NAMES.match(text)):
        return [name for name in re.findall(r"\w+", names[0]) if name != "_"]
    if language_named(language).is_type_first:
        match = _NAME_LAST.search(re.split(r"[={\[]", text.replace("[]", ""))[0].rstrip())
    else:
        match = _NAME_FIRST.match(text)
    if (
        match is None
        or _NOT_DATA.match(text)
        or (language in ("python", "ruby") and match[1].isupper())
    ):
        return []
    if language == "prisma":
        target = "".join(word for word in re.findall(r"\w+", text)[1:2] if word in models)
    else:
        target = "".join(filter(None, link.groups())) if (link := _LINK.search(text)) else ""
    return [f"{match[1]} -> {target}" if target else match[1]]
