"""What each statement does to the schema, so that a project's migrations can be replayed."""

import re
from collections.abc import Iterator

from groundwell.text.chunking.code.outline import SchemaChange
from groundwell.text.chunking.code.sql.statements import (
    CREATE,
    NAME,
    QUALIFIED,
    Token,
    name_parts,
    parenthesised,
    split_at_commas,
    written,
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("QUALIFIED", QUALIFIED).replace("NAME", NAME), re.IGNORECASE)


_KINDS = ("table", "view", "type", "function", "procedure")
_OBJECT = rf"(?:materialized |foreign )?({'|'.join(_KINDS)}) (?:if exists )?(?:only )?"
_DROP = _pattern(f"drop {_OBJECT}")
_ALTER = _pattern(rf"alter {_OBJECT}(QUALIFIED)(?: ?\([^()]*\))?(?: on cluster \S+)?")
_RENAME_TABLE = _pattern(r"(?:rename table )?(QUALIFIED) to (QUALIFIED)")
_NOT_A_COLUMN = (
    r"(?!(?:constraint|primary key|foreign key|partition|projection|fulltext|spatial|like) "
    r"|(?:primary key|foreign key|unique|check|exclude)\b|(?:key|index) (?:NAME ?)?\((?!\d)"
    r"|index NAME .* type )"
)
_COLUMN = _pattern(rf"{_NOT_A_COLUMN}(NAME)")
_ADD = _pattern(r"add (?:column )?(?:if not exists )?")
_DROP_CONSTRAINT = _pattern(r"drop (?:constraint|foreign key) (?:if exists )?(NAME)")
_DROP_COLUMN = _pattern(r"drop (?:column )?(?:if exists )?(NAME)(?: cascade| restrict)?$")
_RENAME_COLUMN = _pattern(
    r"rename (?:column )?(?:if exists )?(NAME) to (NAME)|change (?:column )?(NAME) (NAME)"
)
_MOVE = _pattern(r"rename (?:to|as) (QUALIFIED)$|set schema (NAME)")
_FOREIGN_KEY = _pattern(
    r"(?:constraint (NAME) )?foreign key ?\( ?(NAME) ?\) ?references (QUALIFIED)"
)
_REFERENCES = _pattern(r"(?:constraint (NAME) )?\breferences (QUALIFIED)")
_POLICY = _pattern(
    r"(create|alter|drop) policy (?:if exists )?(NAME) ?on (QUALIFIED)"
    r"(?: as \w+)?(?: for (\w+)| rename to (NAME))?"
)
_STRING = re.compile(r"'[^']*'")
_UNLISTED = _pattern(r"create (?:\w+ )?temp(?:orary)? ")
_TRIGGER_FUNCTION = _pattern(r"\breturns \"?(?:event_)?trigger\b")


def changes_of(tokens: list[Token]) -> Iterator[SchemaChange]:
    if tokens[0][0].lower() not in ("create", "alter", "drop", "rename"):
        return
    tokens = [token for token in tokens if token[0] != ";"]
    first, *rest = parts = [_STRING.sub("''", written(part)) for part in split_at_commas(tokens)]
    yield from _policy_change(first)
    if created := CREATE.match(first):
        yield from _creation(created, tokens)
    elif dropped := _DROP.match(first):
        for part in (first[dropped.end() :], *rest):
            if name := re.match(QUALIFIED, part):
                yield SchemaChange(action="drop", kind=dropped[1].lower(), name=_name(name[0]))
    elif altered := _ALTER.match(first):
        for part in (first[altered.end() :].lstrip(), *rest):
            yield from _alteration(altered[1].lower(), _name(altered[2]), part)
    elif first.lower().startswith("rename table "):
        for renamed in filter(None, map(_RENAME_TABLE.match, parts)):
            yield _change("rename", _name(renamed[1]), to=_name(renamed[2]))


def _policy_change(text: str) -> Iterator[SchemaChange]:
    if (statement := _POLICY.match(text)) is None:
        return
    verb, written_name, table, command, new_name = statement.groups()
    name = name_parts(written_name)[0][:200]
    if verb.lower() == "create":
        yield _change("add policy", _name(table), name, to=(command or "all").lower())
    elif verb.lower() == "drop":
        yield _change("drop policy", _name(table), name)
    elif new_name:
        yield _change("rename policy", _name(table), name, to=name_parts(new_name)[0][:200])


def _creation(created: re.Match[str], tokens: list[Token]) -> Iterator[SchemaChange]:
    kind, name = created["kind"].lower(), _name(created["name"])
    if kind not in _KINDS or _UNLISTED.match(created[0]):
        return
    if kind == "function" and _TRIGGER_FUNCTION.search(created.string):
        kind = "trigger function"
    is_guarded = "if not exists" in created[0].lower()
    yield SchemaChange(action="create if absent" if is_guarded else "create", kind=kind, name=name)
    if kind == "table" and created.string[created.end() :].lstrip().startswith("("):
        for item in split_at_commas(parenthesised(tokens)):
            for change in _table_item(name, _STRING.sub("''", written(item))):
                change["is_part_of_create"] = True
                yield change


def _alteration(kind: str, name: str, action: str) -> Iterator[SchemaChange]:
    if moved := _MOVE.match(action):
        *schema, own = name.split(".")
        parts = name_parts(moved[1]) if moved[1] else [*name_parts(moved[2]), own]
        to = _name(".".join(f'"{part}"' for part in (parts if parts[1:] else schema + parts)))
        yield SchemaChange(action="rename", kind=kind, name=name, to=to)
    elif kind != "table":
        return
    elif added := _ADD.match(action):
        yield from _table_item(name, action[added.end() :])
    elif constraint := _DROP_CONSTRAINT.match(action):
        yield _change("unlink", name, constraint=_name(constraint[1]))
    elif column := _DROP_COLUMN.match(action):
        yield _change("drop column", name, column=_name(column[1]))
    elif renamed := _RENAME_COLUMN.match(action):
        old, new = filter(None, renamed.groups())
        yield _change("rename column", name, column=_name(old), to=_name(new))


def _table_item(table: str, text: str) -> Iterator[SchemaChange]:
    """The changes made by one column or constraint of CREATE TABLE or ALTER TABLE … ADD."""
    if key := _FOREIGN_KEY.match(text):
        constraint, column, target = key.groups()
    elif named := _COLUMN.match(text):
        column = named[1]
        yield _change("add column", table, column=_name(column))
        inline = _REFERENCES.search(text)
        constraint, target = inline.groups() if inline else (None, None)
    else:
        return
    if target:
        # Give an unnamed foreign key PostgreSQL's default name, so that a later DROP CONSTRAINT
        # finds it.
        usual = f"{table.rpartition('.')[2]}_{_name(column)}_fkey"
        constraint = _name(constraint) if constraint else usual
        yield _change("link", table, column=_name(column), to=_name(target), constraint=constraint)


def _change(
    action: str, table: str, column: str = "", to: str = "", constraint: str = ""
) -> SchemaChange:
    change = SchemaChange(action=action, kind="table", name=table)
    if column:
        change["column"] = column
    if to:
        change["to"] = to
    if constraint:
        change["constraint"] = constraint
    return change


def _name(qualified: str) -> str:
    """Normalise a SQL name: remove its quotes, and the default schema `public` or `dbo`."""
    parts = name_parts(qualified)
    return ".".join(parts[1:] if parts[1:] and parts[0].lower() in ("public", "dbo") else parts)[
        :200
    ]
