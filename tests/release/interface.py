"""Describes the interface as facts, one to a line, such as `command search: takes --limit`.

A change breaks the release if a recorded fact is gone, or if a recorded subject `requires`
something new. Any other new fact is an addition.
"""

import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path

from groundwell import api
from groundwell.settings import Settings
from tests.support.commands import Shell

RECORD = Path(__file__).with_name("released_interface.txt")
OPENAPI = Path(__file__).parents[2] / "docs" / "openapi.json"

PUBLIC_MODULES = [
    "groundwell",
    *(f"groundwell.{name}" for name in ("client", "connection", "errors", "settings", "tokens")),
    *(module.name for module in pkgutil.walk_packages(api.__path__, "groundwell.api.")),
]
_FUNCTIONS = ("agent_handler", "assemble_context", "code_indexer", "knowledge_ingest")

_SQL_FACTS = """
with functions as (
  select p.*, n.nspname || '.' || p.proname as name
  from pg_proc p join pg_namespace n on n.oid = p.pronamespace
  where n.nspname in ('public', 'groundwell') and p.prokind = 'f'
), arguments as (
  select f.name, a.place, a.name as argument, format_type(a.type, null) as type,
    coalesce(a.mode, 'i') in ('i', 'v') as is_input,
    a.place <= f.pronargs - f.pronargdefaults as is_required
  from functions f,
    unnest(coalesce(f.proallargtypes, f.proargtypes::oid[]), f.proargnames, f.proargmodes)
      with ordinality a (type, name, mode, place)
), relations as (
  select c.oid, n.nspname || '.' || c.relname as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where n.nspname in ('public', 'groundwell') and c.relkind in ('r', 'p', 'v')
), roles as (select unnest(array['anon', 'authenticated', 'service_role']) as role)
select name, 'is a function' from functions
union all
select name, format('takes %s %s at %s', argument, type, place) from arguments where is_input
union all
select name, 'requires ' || argument from arguments where is_input and is_required
union all
select name, format('returns %s %s', argument, type) from arguments where not is_input
union all
select f.name, format('returns %s %s', a.attname, format_type(a.atttypid, null))
from functions f join pg_type t on t.oid = f.prorettype
  join pg_attribute a on a.attrelid = t.typrelid and a.attnum > 0 and not a.attisdropped
union all
select f.name, 'returns ' || format_type(t.oid, null)
from functions f join pg_type t on t.oid = f.prorettype where t.typtype = 'b'
union all
select name, 'is open to ' || role from functions, roles
where has_function_privilege(role, oid, 'execute')
union all
select name, format('has %s %s', a.attname, format_type(a.atttypid, null))
from relations r join pg_attribute a on a.attrelid = r.oid and a.attnum > 0 and not a.attisdropped
union all
select name, 'is open to ' || role from relations, roles
where has_table_privilege(role, oid, 'select')
"""


def breaks(kind, facts):
    """How `facts` break the recorded facts of one kind, such as `sql`."""
    released = {line for line in RECORD.read_text().splitlines() if line.startswith(f"{kind} ")}
    assert released, f"No {kind} facts are recorded."
    subjects = {subject_of(fact) for fact in released}
    facts = set(facts)
    gone = [fact for fact in released - facts if ": requires " not in fact]
    demanded = [
        fact for fact in facts - released if ": requires " in fact and subject_of(fact) in subjects
    ]
    return [f"gone: {fact}" for fact in sorted(gone)] + [f"new: {f}" for f in sorted(demanded)]


def subject_of(fact):
    return fact.partition(": ")[0]


def help_of(words):
    return Shell().run(" ".join([*words, "--help"]))


def command_facts(help_of=help_of, words=()):
    subject = " ".join(["command groundwell", *words])
    text = help_of(words)
    yield f"{subject}: exists"
    usage = text.splitlines()[0].partition("[OPTIONS]")[2].replace("COMMAND [ARGS]...", "")
    for place, argument in enumerate(usage.split(), 1):
        yield f"{subject}: takes argument {place}"
        if not argument.startswith("["):
            yield f"{subject}: requires argument {place}"
    for entry in _entries(text, "Options"):
        declaration = re.split(r"\s{2,}", entry)[0]
        flags = re.findall(r"(?<!\S)--?[\w-]+", declaration)
        yield from (f"{subject}: takes {flag}" for flag in flags)
        for choices in re.findall(r"\w+(?:\|\w+)+", declaration):
            yield from (f"{subject}: takes {flags[-1]} {choice}" for choice in choices.split("|"))
        if "required]" in entry:
            yield f"{subject}: requires {flags[-1]}"
    for entry in _entries(text, "Commands"):
        yield from command_facts(help_of, (*words, entry.split()[0]))


def _entries(text, heading):
    section = text.partition(f"\n{heading}:")[2].partition("\n\n")[0]
    return re.split(r"\n  (?=\S)", section)[1:]


def setting_facts():
    for name in Settings.model_fields:
        yield f"setting GROUNDWELL_{name.upper()}: exists"


def openapi_document():
    """Another test keeps this file equal to what the handlers accept and return."""
    return json.loads(OPENAPI.read_text(encoding="utf-8"))


def http_facts(document):
    schemas = document["components"]["schemas"]
    yield from map(_as_guarantee, _schema_facts("http error", schemas["ErrorReply"], schemas))
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            bodies = {
                "request": operation.get("requestBody", {}),
                "reply": operation["responses"].get("200", {}),
            }
            for side, body in bodies.items():
                for content in body.get("content", {}).values():
                    subject = f"http {method.upper()} {path} {side}"
                    facts = _schema_facts(subject, content["schema"], schemas)
                    yield from facts if side == "request" else map(_as_guarantee, facts)


def _as_guarantee(fact):
    """A required field binds the caller in a request, but binds us in a reply."""
    return fact.replace(": requires ", ": always has ")


def _schema_facts(subject, schema, schemas, ancestors=()):
    if reference := schema.get("$ref"):
        if reference not in ancestors:
            target = schemas[reference.rpartition("/")[2]]
            yield from _schema_facts(subject, target, schemas, (*ancestors, reference))
        return
    yield f"{subject}: exists"
    if schema.get("type") not in (None, "object"):
        yield f"{subject}: may be {schema['type']}"
    for value in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{subject}: may be {json.dumps(value)}"
    yield from (f"{subject}: requires {name}" for name in schema.get("required", ()))
    children = [(subject, each) for key in ("anyOf", "oneOf") for each in schema.get(key, ())]
    children += [(f"{subject}.{name}", each) for name, each in schema.get("properties", {}).items()]
    if "items" in schema:
        children.append((f"{subject}[]", schema["items"]))
    for name, child in children:
        yield from _schema_facts(name, child, schemas, ancestors)


def sql_facts(database):
    return [f"sql {name}: {fact}" for name, fact in database.execute(_SQL_FACTS)]


def python_facts():
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in {*dir(module), *getattr(module, "__all__", ())}:
            if not name.startswith("_"):
                yield from _object_facts(f"python {module.__name__}.{name}", getattr(module, name))
    for function in _FUNCTIONS:
        module = importlib.import_module(f"groundwell.http.{function}")
        yield from _object_facts(f"python {module.__name__}.create_handler", module.create_handler)


def _object_facts(subject, value):
    yield f"{subject}: exists"
    if inspect.isclass(value):
        yield from _class_facts(subject, value)
    elif inspect.isfunction(value):
        yield from _signature_facts(subject, value)


def _class_facts(subject, kind):
    for base in kind.__mro__:
        if base.__module__ not in PUBLIC_MODULES:
            continue
        if base is not kind and issubclass(kind, Exception):
            yield f"{subject}: is a {base.__name__}"
        for name in {*vars(base), *inspect.get_annotations(base)}:
            if name == "__init__":
                yield from _signature_facts(subject, kind)
            elif not name.startswith(("_", "model_")):
                yield f"{subject}: has {name}"
                if inspect.isroutine(member := getattr(kind, name, None)):
                    yield from _signature_facts(f"{subject}.{name}", member)
    # A model may also inherit fields from a class that is not public.
    yield from (f"{subject}: has {name}" for name in getattr(kind, "model_fields", ()))


def _signature_facts(subject, function):
    yield f"{subject}: exists"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(parameters, 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{subject}: takes {parameter.kind.description} arguments"
            continue
        yield f"{subject}: takes {parameter.name}"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{subject}: takes {parameter.name} at {place}"
        if parameter.default is parameter.empty:
            yield f"{subject}: requires {parameter.name}"
