"""`serve` stops before it takes a request, with the cause and the fix."""

import socket

import pytest

from tests.support.commands import Shell
from tests.support.served import Project


@pytest.fixture(scope="module")
def project(databases):
    with databases.migrated() as database, Project(database) as project:
        yield project


def refusal(settings, arguments="--port 0"):
    outcome = Shell(**settings).attempt(f"serve {arguments}")
    assert outcome.status == 1
    return " ".join(outcome.err.split())


def test_every_missing_setting_is_named():
    names = "GROUNDWELL_SUPABASE_URL, GROUNDWELL_ANON_KEY, GROUNDWELL_SERVICE_KEY"
    assert f"These are not set: {names}." in refusal({})
    assert "SERVICE_KEY" not in refusal({}, "--only assemble-context")
    assert "Use one of: code-indexer" in refusal({}, "--only search")


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"service_key": "sb_secret_fake"}, "GROUNDWELL_SERVICE_KEY failed: Invalid API key"),
        ({"anon_key": "fake key"}, "GROUNDWELL_ANON_KEY holds a space"),
        ({"supabase_url": "127.0.0.1"}, "Write GROUNDWELL_SUPABASE_URL as https://"),
        ({"chat_model": "openai"}, "needs GROUNDWELL_OPENAI_API_KEY"),
        ({"embedding_model": "gemini"}, "needs GROUNDWELL_GEMINI_API_KEY"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_changed(project, changed, said):
    assert said in refusal(project.settings | changed)
    assert project.database.value("select count(*) from groundwell.models") == 0


def test_the_secret_key_is_refused_in_place_of_the_publishable_one(project):
    said = refusal(project.settings | {"anon_key": project.keys.service_key})
    assert "GROUNDWELL_ANON_KEY has the role service_role: give the publishable key." in said


def test_an_unmigrated_database_is_told_to_migrate(blank_database):
    with Project(blank_database) as project:
        assert refusal(project.settings) == (
            "Error: Groundwell's SQL is not installed, or is out of date: groundwell_scope is"
            " missing. Run `groundwell db migrate`."
        )


def test_a_port_in_use_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = refusal(project.settings, f"--port {port}")
    assert f"127.0.0.1:{port}: Address already in use. " in said
    assert "Choose another --port" in said
