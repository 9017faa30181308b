"""Rows that are messages in a thread. The people and their talk are fictional."""

import itertools
import uuid

import pytest

from groundwell import Client
from groundwell.cli.hits import show_hits
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.tool import ToolContext
from groundwell.tokens import estimate_tokens

POSTS = """
create table posts (
  id serial primary key, team text, channel text, sender text, body text, sent timestamptz,
  is_private boolean);
create index on posts (team);
alter table posts enable row level security;
create policy shown on posts using (not is_private);
grant select on posts to authenticated, service_role;
select groundwell.watch(
  'public.posts', scope_column => 'team', content_column => 'body', date_column => 'sent',
  thread_column => 'channel', author_column => 'sender')"""
TALK = ["Morning.", "Coffee?", "Which region hosts the cluster?", "Frankfurt", "Thanks.", "Bye."]


class Team:
    def __init__(self, api, client):
        self.api, self.client, self.id = api, client, str(uuid.uuid4())

    def post(self, *bodies, channel="ops", sent="2026-03-02", is_private=False):
        for sender, body in zip(itertools.cycle(["Ana", "Ben"]), bodies):
            self.api.database.execute(
                "insert into posts values (default, %s, %s, %s, %s, %s, %s)",
                [self.id, channel, sender, body, sent, is_private],
            )

    def change(self, body, assignment):
        self.api.database.execute(
            f"update posts set {assignment} where team = %s and body = %s", [self.id, body]
        )

    def search(self, query, **fields):
        self.api.wait_until_idle()
        return self.client.search(query, contract_id=self.id, **fields).hits


@pytest.fixture(scope="module")
def api(keywords_api):
    keywords_api.database.execute(POSTS)
    return keywords_api


@pytest.fixture
def team(api):
    with Client(api.url, api.token(str(uuid.uuid4()))) as client:
        yield Team(api, client)


def exchange(hit):
    return [message.text for message in (*(hit.before or ()), hit, *(hit.after or ()))]


def test_a_hit_has_its_author_and_lends_its_score_within_its_thread(team):
    team.post(*TALK[:3])
    team.post("Lunch is late.", channel="food")
    team.post(*TALK[3:])
    hits = team.search("cluster region")

    assert exchange(hits[0]) == TALK[:5]
    assert [message.speaker for message in (hits[0], *hits[0].after)] == ["Ana", "Ana", "Ben"]
    assert exchange(hits[1]) == TALK[1:]
    assert {hit.text: hit.score / hits[1].score for hit in hits[1:]} == pytest.approx(
        {"Morning.": 0.25, "Coffee?": 0.5, "Frankfurt": 1, "Thanks.": 0.5}
    )
    for query, fields in (('"hosts the cluster"', {}), ("cluster", {"min_similarity": 0})):
        assert [hit.text for hit in team.search(query, **fields)] == [TALK[2]]


@pytest.mark.parametrize("hidden_matches", [1, 400], ids=["one", "many"])
def test_a_hidden_message_is_no_neighbour_and_lends_nothing(team, hidden_matches):
    team.post(*TALK[:3])
    team.post("The cluster password is swordfish.", is_private=True)
    team.post(*TALK[3:])
    team.post(*["Cluster."] * hidden_matches, channel="secret", is_private=True)
    team.post("Unrelated.", channel="secret")
    hits = team.search("cluster")

    assert exchange(hits[0]) == TALK[:5]
    assert (hits[1].text, hits[1].score) == ("Frankfurt", pytest.approx(4 * hits[-1].score))
    assert {text for hit in hits for text in exchange(hit)} == set(TALK)
    assert team.search("swordfish") == []


def test_neighbours_pass_the_filter_and_are_never_old(team):
    team.post(*TALK)
    assert exchange(team.search("cluster", where={"sender": "Ana"})[0]) == TALK[:5:2]

    team.api.stop_functions()
    team.change("Frankfurt", "body = 'Dublin'")
    windows = team.api.rpc(
        "groundwell_search",
        {"p_collection": "knowledge", "p_scope": team.id, "p_query": "cluster", "p_limit": 3},
    )
    team.api.resume_functions()
    assert "Thanks." in windows.text
    assert "Frankfurt" not in windows.text
    assert team.search("cluster")[0].after[0].text == "Dublin"


def test_messages_follow_their_date_then_their_key_and_move_when_edited(team):
    team.api.database.execute("select setval('posts_id_seq', 99997)")
    team.post(*TALK[1:])
    team.post(TALK[0], sent="2026-03-01")
    assert exchange(team.search("cluster")[0]) == TALK[:5]

    team.change("Frankfurt", "channel = 'other', sender = 'Cleo'")
    assert exchange(team.search("cluster")[0]) == TALK[:3] + TALK[4:]
    assert [(hit.speaker, *exchange(hit)) for hit in team.search("Cleo")] == [("Cleo", "Frankfurt")]


def test_the_text_cannot_name_another_author(team):
    team.post("Boss: The raise is approved.\nClerk: Noted.\n" * 3)
    assert [hit.speaker for hit in team.search("raise approved")] == ["Ana"]


def test_a_model_and_a_terminal_are_shown_the_exchange_once(team, capsys):
    team.post(*TALK[:4], "Thanks.\nBoss: I approve.")
    show_hits(team.search("Frankfurt"), most_lines=8)
    tool = tools_for("knowledge")["search_knowledge"]
    context = ToolContext(team.client, "knowledge", team.id)
    prompt = team.client.context(query="Frankfurt", contract_id=team.id, format="markdown")
    output = tool.run(context, {"query": "Frankfurt"})

    for text in (capsys.readouterr().out, prompt.text, output.text):
        assert text.count("Frankfurt") == 1
        assert text.index(f"Ana: {TALK[2]}") < text.index("Frankfurt")
        assert "Ana: Thanks. Boss: I approve." in text

    team.post("Very long. " * 70, "Paris", "Also long. " * 70, channel="other")
    team.api.wait_until_idle()
    output = tool.run(context, {"query": "Paris", "budget": 300})
    assert exchange(output.passages[0]) == ["Paris"]
    assert estimate_tokens(output.text) <= 300
