"""Answers over a fictional ledger: selected columns, and `find_rows`."""

import json

import pytest

from tests.support.providers import Call, Turn
from tests.support.providers.reranker import FakeReranker

SECRETS = ("hidden-", "unselected-", "ungranted-")
ONE_TAXI = {"id": 3}
LEDGER = """
-- A fictional ledger and its notes. Each user sees their own rows, and nobody is granted `audit`.
create table vendors (id integer primary key, name text, rating text);
create table expenses (
  id integer primary key, book text not null, owner uuid not null, payee text, memo text,
  spent_on date, category text, amount numeric(10, 2), status text, card text, audit text,
  vendor_id integer references vendors);
create table ledger_notes (
  id integer primary key, book text not null, owner uuid not null, title text, body text,
  written_on date);
alter table expenses enable row level security;
alter table ledger_notes enable row level security;
create policy own on expenses for select using (owner = (select auth.uid()));
create policy own on ledger_notes for select using (owner = (select auth.uid()));
revoke all on expenses from authenticated;
grant select (id, book, owner, payee, memo, spent_on, category, amount, status, card, vendor_id)
on expenses to authenticated;
grant select on vendors, ledger_notes to authenticated;

insert into vendors values (1, 'Citycab', 'unselected-rating');
insert into expenses
select
  n,
  'ledger',
  case when n % 4 = 0 then '{stranger}' else '{owner}' end::uuid,
  case when n % 4 = 0 then 'hidden-payee' else (array['Cab', 'Bistro', 'Inn'])[n % 3 + 1] end,
  (array['Taxi to a client', 'Lunch with the team', 'Hotel for a fair'])[n % 3 + 1],
  date '2026-01-01' + n,
  (array['taxi', 'meals', 'hotel'])[n % 3 + 1],
  n * 1.37 + 10,
  case when n % 7 = 0 then 'void' else 'booked' end,
  'unselected-card',
  'ungranted-audit',
  case when n % 3 = 0 then 1 end
from generate_series(1, 120) as n;
insert into ledger_notes values
(1, 'ledger', '{owner}', 'Travel policy', 'Taxis are repaid up to 600 a month.', '2026-01-05'),
(2, 'ledger', '{stranger}', 'hidden-note', 'Taxis are hidden-note.', '2026-01-06');

select groundwell.watch('expenses', 'knowledge', 'book', 'memo', 'payee',
  date_column => 'spent_on');
select groundwell.watch(
  'ledger_notes', 'knowledge', 'book', 'body', 'title', date_column => 'written_on'
);
select groundwell.define_agent('ledger', search => '{
  "sources": ["public.expenses", "public.ledger_notes"], "select": ["amount", "category"]}');
select groundwell.define_agent('booked', search => '{
  "sources": ["public.expenses"], "where": {"status": "booked"}, "select": ["amount"]}');
"""


@pytest.fixture(scope="module", autouse=True)
def ledger(shared_world):
    script = LEDGER
    for name in ("owner", "stranger"):
        script = script.replace(f"{{{name}}}", str(getattr(shared_world, name)))
    shared_world.database.execute(script)
    shared_world.api.wait_until_idle()
    yield
    # Other tests of this package search every table.
    shared_world.database.execute(
        "select groundwell.unwatch('expenses'), groundwell.unwatch('ledger_notes')"
    )


def ask(world, prompt="What did the taxi cost?", agent="ledger", **fields):
    return world.ask(prompt, contractId="ledger", agent=agent, **fields)


def assert_nothing_leaked(chat):
    assert [word for sent in chat.chats for word in SECRETS if word in sent.text] == []


def test_a_passage_comes_with_its_title_date_and_live_columns(world, chat):
    chat.say("It cost 14.11 [1].")
    reply = ask(world, where=ONE_TAXI, sources=["public.expenses"], select=["vendors.name"])
    [citation] = reply["citations"]
    assert citation["row"] == {"amount": 14.11, "category": "taxi", "vendors.name": "Citycab"}
    for shown in ("[1] Cab:", "2026-01-04", "amount: 14.11", 'vendors.name: "Citycab"'):
        assert shown in chat.chats[0].text
    assert_nothing_leaked(chat)


def test_pins_and_tools_show_the_columns_too(world, one_chat):
    looks = (
        Call("read_source", {"source_id": "9", "source": "public.expenses"}),
        Call("search_knowledge", {"query": "hotel", "where": {"id": 5}}),
        Call("search_knowledge", {"query": "repaid", "sources": ["public.ledger_notes"]}),
    )
    one_chat.say(Turn(calls=looks), "Done.")
    ask(world, "Lunch?", pins=[{"sourceId": 6, "source": "public.expenses"}])
    read, searched, narrowed = one_chat.chats[-1].results
    assert all(text in one_chat.chats[0].text for text in ("2026-01-07", "amount: 18.22"))
    assert all(text in read for text in ("2026-01-10", "amount: 22.33"))
    assert "amount: 16.85" in searched
    assert "up to 600" in narrowed
    assert_nothing_leaked(one_chat)


def test_a_request_may_leave_out_the_table_of_an_agents_columns(world):
    [citation] = ask(world, sources=["public.ledger_notes"])["citations"]
    assert (citation["path"], citation.get("row")) == ("Travel policy", None)


@pytest.mark.parametrize(
    ("column", "status", "says"), [("amout", 400, "amount"), ("audit", 403, "may not select")]
)
def test_a_column_that_cannot_be_read_is_refused(world, one_chat, column, status, says):
    refused = world.post("Taxi?", contractId="ledger", agent="ledger", select=[column])
    assert (refused.status_code, says in refused.text) == (status, True)
    assert not one_chat.chats


def test_a_context_keeps_rows_that_differ_only_in_a_selected_column(world):
    world.database.execute("update expenses set spent_on = '2026-01-04' where id = 6")
    body = {"contractId": "ledger", "query": "taxi", "where": {"id": {"in": [3, 6]}}}
    body |= {"select": ["amount"], "format": "markdown", "waitMs": 10_000}
    try:
        reply = world.api.post("assemble-context", body, world.api.token(world.owner)).json()
    finally:
        world.database.execute("update expenses set spent_on = '2026-01-07' where id = 6")
        world.api.wait_until_idle()
    assert sorted(each["row"]["amount"] for each in reply["relevantContext"]) == [14.11, 18.22]
    assert "    amount: 18.22" in reply["text"]


def test_a_definition_or_a_request_turns_reranking_on(world):
    world.database.execute("""select groundwell.define_agent('exact', '', '{"rerank": true}')""")
    with FakeReranker() as reranker:
        world.api.configure(**reranker.settings)
        for fields, is_reranked in [({}, 0), ({"rerank": True}, 1), ({"agent": "exact"}, 1)]:
            assert ("rerankScore" in ask(world, **fields)["citations"][0]) == is_reranked


def test_a_topic_has_its_own_limit_dates_recency_and_columns(world):
    taxis = {"query": "taxi", "sources": ["public.expenses"], "select": ["id"]}
    topics = [
        taxis | {"name": "week", "dateFrom": "{{week.start}}", "dateTo": "{{params.last}}"},
        taxis | {"name": "newest", "preferRecent": True, "limit": 2, "dateTo": "2026-02-01"},
    ]
    world.database.execute(
        """create function week(p_book text, p_last date) returns jsonb language sql stable
        return jsonb_build_object('week', jsonb_build_object('start', p_last - 6))"""
    )
    world.database.execute(
        "select groundwell.define_recipe('week', 'week', %s)", [json.dumps(topics)]
    )
    body = {"contractId": "ledger", "recipe": "week", "params": {"last": "2026-03-11"}}
    reply = world.api.post("assemble-context", body, world.api.token(world.owner)).json()
    assert sorted((each["topic"], each["row"]["id"]) for each in reply["relevantContext"]) == [
        *(("newest", n) for n in (27, 30)),
        *(("week", n) for n in (63, 66, 69)),
    ]
