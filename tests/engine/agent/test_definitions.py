"""Agents defined in SQL, over tables of an app's own. All rows are fictional."""

import json
from collections import Counter

import psycopg
import pytest

from groundwell.engine.store.rpc import Rpc
from tests.support.providers import Call, Turn

APP = """
create table posts (id integer primary key, team text not null, title text, body text, status text);
create table cases (id integer primary key, team text not null, subject text, kind text);
alter table posts enable row level security;
alter table cases enable row level security;
create policy own on posts for select using (auth.uid() = '{owner}');
create policy own on cases for select using (auth.uid() = '{owner}');
grant select on posts, cases to authenticated, service_role;
insert into posts values
  (1, 'a', 'Refunds', 'Refunds take five days.', 'published'),
  (2, 'a', 'Unreleased', 'Refunds will be instant, codename zebra.', 'draft'),
  (3, 'b', 'Vouchers', 'Refunds can be paid as a voucher.', 'published'),
  (4, 'a', 'Printers', 'Restart the printer.', 'published');
insert into cases values
  (1, 'a', 'The printer jams', 'open'), (2, 'a', 'Printer out of ink', 'solved'),
  (3, 'a', 'Printer is loud', 'open'), (4, 'a', 'Forgotten password', 'solved');
select groundwell.watch('posts', 'knowledge', 'team', 'body', 'title');
select groundwell.watch('cases', 'knowledge', 'team', 'subject');

create function about_post(p_post integer) returns jsonb language sql stable return
  jsonb_build_object('plan', 'Gold plan', 'post', (
    select jsonb_build_object('source', 'posts', 'sourceId', id, 'body', body)
    from posts where id = p_post));
select groundwell.define_recipe('post', 'about_post', scoped => false, topics => '[
  {"name": "refunds", "query": "refunds"},
  {"name": "drafts", "query": "refunds", "where": {"status": "draft"}},
  {"name": "cases", "query": "printer", "sources": ["public.cases"]}]');

create function about_case(p_team text, p_case integer) returns jsonb language sql stable return
  jsonb_build_object('case', (
    select jsonb_build_object('source', 'cases', 'sourceId', id, 'subject', subject)
    from cases where team = p_team and id = p_case));
select groundwell.define_recipe('case', 'about_case', topics => '[
  {"name": "alike", "query": "{{case.subject}}", "sources": ["public.cases"],
   "where": {"kind": "solved"}},
  {"name": "help", "query": "fix {{ case.subject }}", "sources": ["public.posts"]}]');
select groundwell.define_recipe('typo', 'about_case',
  topics => '[{"name": "alike", "query": "{{case.title}}"}]');

select groundwell.define_agent('public', 'Sign as Robin.',
  '{"sources": ["public.posts"], "where": {"status": "published"}}', 'post');
select groundwell.define_agent('team-a', search => '{"scopes": ["a"]}', model => 'openai:own');
select groundwell.define_agent('cases', recipe => 'case');
"""


@pytest.fixture(scope="module", autouse=True)
def app(shared_world):
    shared_world.database.execute(APP.replace("{owner}", str(shared_world.owner)))
    shared_world.api.wait_until_idle()


@pytest.fixture
def rpcs(monkeypatch):
    """The names of the RPCs that the functions call."""
    names, call = [], Rpc.call

    def counted(rpc, function, **arguments):
        if rpc.identity != hash((rpc.url, rpc.client.supabase_key)):  # Not an indexer's.
            names.append(function)
        return call(rpc, function, **arguments)

    monkeypatch.setattr(Rpc, "call", counted)
    return names


def post(world, route="agent-handler", token=None, **body):
    return world.api.post(route, body, token or world.api.token(world.owner))


def ask(world, prompt="How do refunds work?", **body):
    response = post(world, prompt=prompt, **body)
    assert response.status_code == 200, response.text
    return response.json()


def paths(reply):
    return sorted(citation["path"] for citation in reply["citations"])


def passages(world, **body):
    reply = post(world, "assemble-context", **body).json()
    return [(each["topic"], each["text"]) for each in reply["relevantContext"]]


def test_an_agent_for_published_rows_never_sends_a_draft(world, one_chat):
    looks = (
        Call("search_knowledge", {"query": "instant refunds codename"}),
        Call("search_knowledge", {"query": "refunds", "where": {"status": "draft"}}),
        Call("read_source", {"source_id": "2", "source": "public.posts"}),
        Call("read_source", {"file_path": "Unrelease"}),
        Call("assemble_context", {"recipe": "post", "params": {"post": 2}}),
        Call("index_status"),
    )
    widening = {
        "params": {"post": 2},
        "pins": [{"sourceId": 2, "source": "public.posts"}],
        "where": {"or": [{"status": "draft"}, {"status": "published"}]},
        "sources": ["public.posts", "public.cases"],
    }
    one_chat.say(Turn(calls=looks), "Five days.")
    reply = ask(world, agent="public", **widening)
    sent = one_chat.chats[-1]
    assert len(sent.results) == len(looks)
    assert all(text in sent.text for text in ("Sign as Robin.", "Gold plan", "five days"))
    assert not any(text in sent.text for text in ("zebra", "Unreleased", "printer jams"))
    assert [(pin["index"], pin["code"]) for pin in reply["skippedPins"]] == [(0, "not_found")]

    # As a control, show that without the agent's filter each of these ways does reach the draft.
    world.database.execute("select groundwell.define_agent('open', recipe => 'post')")
    one_chat.say(Turn(calls=looks), "Instant.")
    assert ask(world, agent="open", params={"post": 2}, pins=widening["pins"])["skippedPins"] == []
    sent = one_chat.chats[-1]
    assert "zebra" in one_chat.chats[-2].text
    assert ["zebra" in sent.results[n] for n in (2, 4)] == [True, True]


def test_a_record_that_passes_the_filter_is_kept(world, one_chat):
    ask(world, "Hello", agent="public", params={"post": 4})
    assert "Restart the printer." in one_chat.chats[0].text


def test_a_request_can_narrow_an_agent_but_not_widen_it(world):
    world.api.configure(chat_model="none")
    assert paths(ask(world, agent="team-a", scopes="all")) == ["Refunds", "Unreleased"]
    assert paths(ask(world, agent="team-a", contractId="a", where={"id": 1})) == ["Refunds"]
    for wider in ({"contractId": "b"}, {"scopes": ["b"]}, {"projectId": world.project}):
        assert post(world, prompt="Refunds?", agent="team-a", **wider).status_code == 400
    assert post(world, prompt="Refunds?", model="openai:other").status_code == 400


def test_an_agent_has_its_own_model_unless_chat_is_off(world, one_chat, openai):
    world.api.configure(**openai.settings)
    assert ask(world, agent="team-a")["usage"]["model"] == "openai:own"
    assert (openai.chats[0].body["model"], one_chat.chats) == ("own", [])
    world.api.configure(chat_model="none")
    assert ask(world, agent="team-a")["finishReason"] == "no_model"


def test_with_no_scope_only_someone_who_can_select_a_row_may_spend(world, one_chat):
    tokens = (world.api.anon_key, world.api.token(world.stranger), world.api.service_key)
    for body in ({}, {"agent": "public", "params": {"post": 1}}):
        refusals = [post(world, token=token, prompt="Refunds?", **body) for token in tokens]
        assert [refusal.status_code for refusal in refusals] == [401, 404, 404]
    assert post(world, prompt="Refunds?", agent="absent").status_code == 404
    assert not one_chat.requests
    one_chat.say("None.", "None.")
    assert paths(ask(world)) == ["Refunds", "Unreleased", "Vouchers"]
    assert paths(ask(world, where={"status": "archived"})) == []


def test_an_agents_recipe_gives_records_and_passages_to_cite(world, one_chat):
    one_chat.say("Check the ink [1].")
    reply = ask(world, "Hello", agent="cases", contractId="a", params={"case": 1})
    assert "The printer jams" in one_chat.chats[0].text
    assert [citation["text"] for citation in reply["citations"]] == ["Printer out of ink"]
    refusal = post(world, prompt="Hello", agent="cases", contractId="a", stream=True)
    assert (refusal.status_code, "needs the param case" in refusal.text) == (400, True)


def test_topics_follow_their_records(world):
    case = {"recipe": "case", "contractId": "a"}
    assert passages(world, **case, params={"case": 1}) == [
        ("alike", "Printer out of ink"),
        ("help", "Restart the printer."),
    ]
    assert passages(world, **case, params={"case": 1}, sources=["public.posts"]) == [
        ("help", "Restart the printer.")
    ]
    assert passages(world, **case, params={"case": 99}) == []
    refusal = post(world, "assemble-context", recipe="typo", contractId="a", params={"case": 1})
    assert refusal.status_code == 422
    assert "{{case.title}}" in refusal.text
    assert "subject" in refusal.json()["error"]["hint"]


def test_a_recipe_takes_several_scopes_or_none(world):
    body = {"recipe": "post", "params": {"post": 2}, "topics": ["refunds"]}
    assert len(passages(world, **body)) == 2
    assert passages(world, **body, scopes=["b"]) == [
        ("refunds", "Refunds can be paid as a voucher.")
    ]
    assert post(world, "assemble-context", **body, contractId="a").status_code == 400
    assert post(world, "assemble-context", recipe="case", params={"case": 1}).status_code == 400


def test_a_recipe_makes_two_rpcs_and_an_answer_asks_for_its_scope_once(world, one_chat, rpcs):
    passages(
        world,
        recipe="weekly-analysis",
        contractId=world.contract,
        query="renewal",
        params={"periodStart": "2026-01-01", "periodEnd": "2026-01-07"},
    )
    assert rpcs == ["groundwell_recipe_records", "groundwell_search_topics"]
    rpcs.clear()
    one_chat.say(Call("search_codebase", {"query": "invoice"}))
    world.ask("How is a password checked?")
    assert Counter(rpcs)["groundwell_scope"] == 1


def test_many_identical_rows_cost_a_recipe_only_a_third_rpc(world, rpcs):
    world.database.execute(
        "insert into cases select n, 'copies', 'printer printer', 'open'"
        " from generate_series(100, 399) n union all select 99, 'copies', 'A printer fell', 'open'"
    )
    world.api.wait_until_idle()
    found = passages(world, recipe="post", params={"post": 1}, topics=["cases"], scopes=["copies"])
    assert ([text for _, text in found], len(rpcs)) == (["printer printer", "A printer fell"], 3)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"name": "Bad Name"}, "cannot name an agent"),
        ({"search": {"limit": 3}}, "search cannot have limit"),
        ({"search": {"scopes": []}}, "search cannot have scopes"),
        ({"search": {"scopes": ["a", " "]}}, "search cannot have scopes"),
        ({"search": {"scopes": [1.5]}}, "search cannot have scopes"),
        ({"search": {"sources": "public.posts"}}, "search cannot have sources"),
        ({"search": {"sources": ["public.absent"]}}, "not watched"),
        ({"search": {"where": {"statuss": "draft"}}}, "statuss"),
        ({"search": {"select": ["statuss"]}}, "statuss"),
        ({"search": {"select": "status"}}, "search cannot have select"),
        ({"search": {"minSimilarity": 2}}, "search cannot have minSimilarity"),
        ({"search": {"minSimilarity": "0.5"}}, "search cannot have minSimilarity"),
        ({"search": {"rerank": "yes"}}, "search cannot have rerank"),
        ({"recipe": "absent"}, "no recipe"),
        ({"model": "GPT 6"}, "cannot name a chat model"),
    ],
)
def test_a_bad_definition_is_refused_at_once(world, arguments, says):
    given = {"name": "new", "recipe": None, "model": None, **arguments}
    with pytest.raises(psycopg.Error, match=says):
        world.database.execute(
            "select groundwell.define_agent(%(name)s, '', %(search)s, %(recipe)s, %(model)s)",
            given | {"search": json.dumps(arguments.get("search", {}))},
        )


def test_a_recipe_in_use_can_be_replaced_but_not_dropped(world):
    define = (
        """select groundwell.define_recipe('used', topics => '[{"name": "a", "query": "b"}]');"""
    )
    world.database.execute(f"{define} select groundwell.define_agent('user', recipe => 'used')")
    world.database.execute(define)
    with pytest.raises(psycopg.Error, match="The agent user uses"):
        world.database.execute("select groundwell.drop_recipe('used')")
    world.database.execute("select groundwell.drop_agent('user'), groundwell.drop_recipe('used')")
    assert post(world, prompt="Hello", agent="user").status_code == 404
