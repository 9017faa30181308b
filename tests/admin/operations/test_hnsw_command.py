"""`groundwell db hnsw` as typed. tests/sql/test_large_scopes.py searches through the index."""

import re

import pytest

from groundwell.admin.doctor import scopes
from tests.support.commands import Shell, hosted_shell
from tests.support.providers import FakeOpenAI


@pytest.mark.parametrize("has_scopes", [True, False])
def test_the_command_that_doctor_suggests_builds_the_index(api, memos, monkeypatch, has_scopes):
    def advice():
        return [finding.fix for finding in scopes.check_large_scopes(api.database.connection)]

    with FakeOpenAI() as openai:
        api.configure(**openai.settings)
        api.set_model("openai:text-embedding-3-small@64", "knowledge")
        memos.add("The retainer renews in March.")
        assert memos.texts("retainer", mode="vector")
    if not has_scopes:
        api.database.execute("update groundwell.scopes set scope_key = ''")
    monkeypatch.setattr(scopes, "SUGGESTED_CHUNKS", 0)
    shell, command = hosted_shell(api), re.search("`groundwell (.*)`", advice()[0])[1]

    with monkeypatch.context() as pooled:
        pooled.setattr("groundwell.admin.hnsw._TRANSACTION_POOLER_PORT", api.database.cluster.port)
        assert "transaction pooler" in shell.error(command)["message"]
    assert command in shell.json("status")["advice"][0]
    assert command in shell.attempt("status").err
    assert "too few vectors" in shell.error(command)["message"]
    api.database.execute(
        """update groundwell.scopes set chunk_count = 10000;
        select groundwell.quantise_vectors(scope_id, model_id, null) from groundwell.vectors"""
    )
    (name,) = shell.json(command)["built"]
    assert advice() == [None]
    assert shell.run(f"{command} --drop") == f"Dropped groundwell.{name}\n"


@pytest.mark.parametrize("command", ["db hnsw -p shop", "model switch none", "model cancel"])
def test_a_named_database_is_never_taken_for_the_embedded_stack(command, tmp_path):
    shell = Shell(database_url="postgresql://postgres@127.0.0.1:1/postgres", home=tmp_path)
    assert "GROUNDWELL_SUPABASE_URL" in shell.error(command)["hint"]
    assert not any(tmp_path.iterdir())
