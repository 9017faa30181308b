"""With only the SQL that `suggest` prints, each shape of app gets the search that it would want."""

from pathlib import Path

import pytest

from groundwell import Client
from groundwell.admin.migrate import migrate
from tests.support.api import Api
from tests.support.commands import Shell, hosted_shell
from tests.support.memos import AUTHOR
from tests.support.providers import FakeOpenAI


@pytest.fixture(scope="module")
def chat():
    with FakeOpenAI() as chat:
        yield chat


@pytest.fixture(scope="module")
def api(databases, chat):
    with databases.blank() as database:
        database.execute(Path(__file__).with_name("app_shapes.sql").read_text())
        migrate(database.url)
        with Api(database, cron=False, **chat.settings) as api:
            database.execute(Shell(database_url=database.url).run("suggest"))
            api.wait_until_idle()
            yield api


@pytest.fixture
def user(api):
    with Client(api.url, api.token(AUTHOR)) as client:
        yield client


def rows(hits):
    return sorted(f"{hit.source.partition('.')[2]} {hit.source_id}" for hit in hits)


def test_a_crm_searches_contacts_deals_and_notes_with_a_stage_filter(user):
    everything = ["contacts 1", "deal_notes 1", "deal_notes 2", "deals 1", "deals 2"]
    assert rows(user.search("tills").hits) == everything
    won = user.search("tills", where={"deals.stage": "won"}, select=["deals.title"]).hits
    assert rows(won) == ["deal_notes 1", "deals 1"]
    assert [hit.row for hit in won] == [{"deals.title": "Forty tills"}] * 2


def test_a_member_searches_all_of_their_teams_or_some(user):
    assert sorted(hit.scope for hit in user.search("launch").hits) == ["1", "2"]
    assert rows(user.search("launch", scopes=[2, 3]).hits) == ["posts 2"]


def test_a_chat_covers_own_and_shared_files_or_only_those_attached(user, chat):
    chat.say("It is 900.", "It is 900.")
    assert rows(user.ask("What is the rent?").citations) == ["file_items 1", "file_items 2"]
    attached = user.ask("What is the rent?", where={"file_id": {"in": [1, 3]}})
    assert rows(attached.citations) == ["file_items 1"]
    # With no title, only its table says what the row is.
    assert "[1] 1:1-1 (public.file_items)" in chat.chats[-1].text
    assert not any("allowance" in sent.text for sent in chat.chats)


def test_a_message_comes_with_its_channels_next_one(user):
    first = user.search("region", select=["channels.slug"]).hits[0]
    assert (first.source_id, first.row) == ("1", {"channels.slug": "general"})
    assert [message.text for message in first.after] == ["Frankfurt"]


def test_the_commands_cover_unscoped_tables_and_leave_the_apps_projects_alone(api, tmp_path):
    shell = hosted_shell(api)
    assert len(shell.json("search tills")["hits"]) == 5
    found = shell.run("""search tills --where '{"deals.stage": "won"}' --select deals.title""")
    assert "public.deal_notes" in found
    assert found.count('{"deals.title": "Forty tills"}') == 2
    assert len(shell.json("search launch --scope all")["hits"]) == 3
    assert "condition" in shell.run("why tills 'Old tills'")

    status = shell.json("status")
    assert status["projects"] == []
    assert {"source": "public.deals", "collection": "knowledge"} in status["tables"]
    assert "public.deals" in shell.run("status")

    (tmp_path / "a.py").write_text("a = 1\n")
    assert "--app code" in shell.error(f"index {tmp_path}")["hint"]
    assert api.database.value("select count(*) from projects") == 1
