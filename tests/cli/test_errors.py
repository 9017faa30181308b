import subprocess
import sys

import pytest

from tests.support.commands import PROGRAM, Shell
from tests.support.folders import write_files


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("serach x", "serach"),
        ("search", "QUERY"),
        ("search x --limit many", "--limit"),
        ("search x -p shop --limit 999", "GROUNDWELL_MAX_LIMIT"),
        ("search ' ' -p shop", "blank"),
        ("search caf\udce9 -p shop", "Unicode"),
        ("search x -p caf\udce9", "no project"),
        ("search x -p shop --since yesterday", "date"),
        ("search x -p shop -c other", "Both"),
        ("context", "recipe"),
        ("context roadmap --param oops", "NAME=VALUE"),
        ("ingest /no/such/file.md -c x", "/no/such/file.md"),
        ("token --user me", "UUID"),
        ("up", "hosted"),
        ("remove", "nothing"),
        ("remove -p shop --yes", "hosted"),
        ("demo", "hosted"),
    ],
)
def test_a_mistake_is_named_in_words_or_in_json(shell, shop, line, cause):
    outcome = shell.attempt(line)

    assert outcome.status in (1, 2)
    assert outcome.out == ""
    assert outcome.err.startswith("Error: ")
    assert cause in outcome.err
    assert cause in shell.error(line)["message"]


def test_a_query_without_quotes_is_told_to_use_them(shell):
    assert "quotes" in shell.error("search how is it signed")["hint"]
    assert shell.run("search -h") == shell.run("search --help")


def test_a_misspelt_setting_is_pointed_out(shell):
    outcome = shell.with_settings(gemini_key="fake", debug=1).attempt("context --list")

    assert outcome.err == (
        "Note: GROUNDWELL_GEMINI_KEY is not a setting. Did you mean GROUNDWELL_GEMINI_API_KEY?\n"
    )


def test_a_stack_folder_of_the_users_own_is_neither_used_nor_erased(tmp_path):
    write_files(tmp_path, {"stack/main.tf": "mine", "stack/logs/old.log": "mine"})

    for line in ("up", "down --erase"):
        assert "not Groundwell's" in Shell(home=tmp_path).error(line)["message"]
    assert len(list(tmp_path.rglob("*"))) == 4


def test_a_hosted_project_names_the_setting_that_it_lacks(shell, shop):
    no_database = shell.with_settings(database_url=None)
    project = shell.json(f"index {shop}")["projectId"]

    assert no_database.json(f"search intent -p {project}")["hits"]
    assert "GROUNDWELL_DATABASE_URL" in no_database.error(f"index {shop}")["hint"]
    assert "SERVICE_KEY" in shell.with_settings(service_key=None).error("search x")["hint"]
    assert "MAX_LIMIT" in Shell(max_limit="lots").error("status")["message"]


def test_an_unexpected_failure_is_a_message_too(shell, shop, monkeypatch):
    monkeypatch.setattr("groundwell.cli.hits.show_hits", lambda *_, **__: 1 / 0)
    outcome = shell.attempt("search intent -p shop")

    assert outcome.status == 1
    assert outcome.err.startswith("Error: ZeroDivisionError")
    with pytest.raises(ZeroDivisionError):
        shell.with_settings(debug=1).attempt("search intent -p shop")


@pytest.mark.parametrize("line", ["search intent", "grep intent", "references intent"])
def test_a_read_command_loads_only_what_it_needs(shell, shop, shared_api, line):
    project = shared_api.database.value("select id from projects where name = 'shop'")
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *line.split(), "-p", str(project)]
    environment = Shell(**shell.settings | {"database_url": None}).environment
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    loaded = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}

    assert "groundwell.client" in loaded
    libraries = {
        "flask",
        "mcp",
        "numpy",
        "psycopg",
        "pygments",
        "supabase",
        "tree_sitter",
        "werkzeug",
    }
    layers = {f"groundwell.{name}" for name in ("admin", "http", "server", "engine.store")}
    assert not loaded & {*libraries, *layers, "groundwell.cli.mirror.absence"}


def test_importing_the_package_and_asking_for_help_load_nothing_heavy():
    script = """
import sys, groundwell.cli
groundwell.cli.main(["--help"])
sys.exit(" ".join({"httpx", "mcp", "numpy", "psycopg", "supabase"} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (result.returncode, result.stderr) == (0, "")
