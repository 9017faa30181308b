"""The released interface is all still there, and each kind of break would be noticed."""

import functools

import pytest

from groundwell import Client, errors
from groundwell.settings import Settings
from tests.release import interface
from tests.release.interface import breaks, command_facts, http_facts, python_facts, sql_facts

help_of = functools.cache(interface.help_of)


def test_the_released_commands_and_flags_remain():
    assert breaks("command", command_facts(help_of)) == []


def test_the_released_settings_remain():
    assert breaks("setting", interface.setting_facts()) == []


def test_the_released_routes_and_fields_remain():
    assert breaks("http", http_facts(interface.openapi_document())) == []


def test_the_released_sql_arguments_columns_and_grants_remain(database):
    assert breaks("sql", sql_facts(database)) == []


def test_the_released_python_names_and_arguments_remain():
    assert breaks("python", python_facts()) == []


@pytest.mark.parametrize(
    ("replacement", "expected"),
    [
        ("--wipe  ", ["gone: command groundwell down: takes --erase"]),
        ("--erase  [required] ", ["new: command groundwell down: requires --erase"]),
        ("--now  An addition.\n  --erase  ", []),
    ],
)
def test_a_renamed_or_newly_required_flag_fails(replacement, expected):
    facts = command_facts(lambda words: help_of(words).replace("--erase  ", replacement))
    assert breaks("command", facts) == expected


def test_a_removed_setting_fails(monkeypatch):
    monkeypatch.delitem(Settings.model_fields, "cors_origins")
    assert breaks("setting", interface.setting_facts()) == [
        "gone: setting GROUNDWELL_CORS_ORIGINS: exists"
    ]


def test_a_removed_or_newly_required_field_fails_and_an_optional_one_passes():
    document = interface.openapi_document()
    schemas = document["components"]["schemas"]
    request = schemas["SearchRequest"]
    request["properties"]["colour"] = {"type": "string"}
    assert breaks("http", http_facts(document)) == []

    request["required"] = ["query", "colour"]
    del schemas["SearchReply"]["properties"]["hits"]
    found = breaks("http", http_facts(document))
    assert "new: http POST /assemble-context/search request: requires colour" in found
    assert "gone: http POST /assemble-context/search reply.hits[].path: exists" in found


def test_a_changed_sql_argument_column_or_grant_fails(database):
    database.execute("""
        alter view code_embeddings rename column file_id to source_id;
        revoke execute on function match_hybrid from anon;
        drop function groundwell.drop_recipe;
        create function groundwell.drop_recipe(title text) returns void language sql as '';
    """)
    assert breaks("sql", sql_facts(database)) == [
        "gone: sql groundwell.drop_recipe: takes name text at 1",
        "gone: sql public.code_embeddings: has file_id text",
        "gone: sql public.match_hybrid: is open to anon",
        "new: sql groundwell.drop_recipe: requires title",
    ]


def test_a_removed_python_name_or_moved_argument_fails(monkeypatch):
    monkeypatch.setattr(Client, "close", lambda self, wait=False: None)
    assert breaks("python", python_facts()) == []

    monkeypatch.delattr(errors, "ConflictError")
    monkeypatch.setattr(Client, "why", lambda self, path, query, **fields: None)
    found = breaks("python", python_facts())
    assert "gone: python groundwell.errors.ConflictError: exists" in found
    assert "gone: python groundwell.Client.why: takes query at 1" in found
