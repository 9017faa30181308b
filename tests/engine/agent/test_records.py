"""Answers over a fictional ledger: selected columns, and `find_rows`."""

import json
import re
from decimal import Decimal

import psycopg
import pytest

from groundwell.tokens import estimate_tokens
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
  vendor_id integer references vendors, written_on date);
create table ledger_notes (
  id integer primary key, book text not null, owner uuid not null, title text, body text,
  written_on date);
alter table expenses enable row level security;
alter table ledger_notes enable row level security;
create policy own on expenses for select using (owner = (select auth.uid()));
create policy own on ledger_notes for select using (owner = (select auth.uid()));
revoke all on expenses from authenticated;
grant select (
  id, book, owner, payee, memo, spent_on, category, amount, status, card, vendor_id, written_on)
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
    # Unwatch these tables afterwards, since other tests of this package search every table.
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


MARCH_TAXIS = {"category": "taxi", "spent_on": {"gte": "2026-03-01", "lt": "2026-04-01"}}
IN_MARCH = "category = 'taxi' and date_trunc('month', spent_on) = '2026-03-01'"


def find(**arguments):
    return Call("find_rows", {"source": "public.expenses", **arguments})


def reading(chat, template, *patterns):
    """A fake model's reply, filled with values found in the prompt that it was sent."""
    return lambda _: template.format(*(re.findall(p, chat.chats[-1].text)[-1] for p in patterns))


def in_sql(world, query):
    """Run a query in plain SQL as the user, to get the expected answer without Groundwell."""
    with psycopg.connect(world.database.url) as connection:
        claims = json.dumps({"sub": str(world.owner)})
        connection.execute("select set_config('request.jwt.claims', %s, true)", [claims])
        connection.execute("set local role authenticated")
        return connection.execute(query).fetchone()[0]


def test_a_sum_equals_plain_sql(world, chat):
    totals = find(where=MARCH_TAXIS, totals=["amount"], limit=0)
    chat.say(totals, reading(chat, "{}", r"amount: sum ([\d.]+)"))
    answer = ask(world, "What did taxis cost in March?")["answer"]
    query = f"select sum(amount) from expenses where {IN_MARCH}"
    assert Decimal(answer) == in_sql(world, query) != world.database.value(query)
    assert "public.expenses(amount numeric, category text, id integer," in chat.chats[0].text
    assert_nothing_leaked(chat)


def test_a_count_equals_plain_sql(world, chat):
    patterns = r"Matching rows: (\d+)\.", r'"hotel": (\d+)'
    chat.say(
        Turn(calls=(find(totals=["category", "payee"]), find(query="lunch", limit=0))),
        reading(chat, "{} {}", *patterns),
    )
    answer = ask(world, "How many lunches and hotels were there?")["answer"]
    count = "select count(*) from expenses where category = '{}'"
    assert answer == " ".join(str(in_sql(world, count.format(c))) for c in ("meals", "hotel"))
    assert "The list was cut: more rows match. Go on with offset=" in chat.chats[-1].results[0]
    assert_nothing_leaked(chat)


def test_the_latest_row_equals_plain_sql_and_is_cited(world, chat):
    latest = find(where={"category": "taxi"}, order_by="spent_on", descending=True, limit=1)
    chat.say(latest, reading(chat, "It was this one [{}].", r"\[(\d+)\] Cab:"))
    [citation] = ask(world, "When was my last taxi?")["citations"]
    assert citation["row"] == in_sql(
        world,
        "select to_jsonb(e) from (select id, spent_on, amount, category from expenses"
        " where category = 'taxi' order by spent_on desc limit 1) e",
    )
    assert (citation["cited"], citation["text"]) == (True, "Taxi to a client")
    assert_nothing_leaked(chat)


def test_a_mixed_question_uses_the_ledger_and_its_notes(world, chat):
    looks = (
        Call("search_knowledge", {"query": "taxis repaid", "sources": ["public.ledger_notes"]}),
        find(where=MARCH_TAXIS, totals=["amount"], limit=0),
    )
    patterns = r"amount: sum ([\d.]+)", r"up to (\d+)", r"\[(\d+)\] Travel policy"
    chat.say(Turn(calls=looks), reading(chat, "{} of {} [{}].", *patterns))
    reply = ask(world, "Were March's taxis within what is repaid?")
    spent, _, allowed, _ = reply["answer"].split()
    assert Decimal(spent) == in_sql(world, f"select sum(amount) from expenses where {IN_MARCH}")
    assert (allowed, [each["path"] for each in reply["citations"]]) == ("600", ["Travel policy"])
    assert_nothing_leaked(chat)


def test_the_model_can_use_no_other_column_or_table(world, one_chat):
    nested = {"not": {"or": [{"amount": 1}, {"and": [{"card": {"gt": "u"}}]}]}}
    refused = (
        find(select=["card"]),
        find(totals=["card"]),
        find(order_by="card"),
        find(where=nested),
        find(select=["expenses.card"]),
        find(totals=["vendors.rating"]),
        find(source="public.ledger_notes"),
    )
    one_chat.say(Turn(calls=(*refused, Call("find_rows"))), "No.")
    ask(world, agent="booked")
    *refusals, listing = one_chat.chats[-1].results
    assert ["you may use" in each for each in refusals] == [True] * 6 + [False]
    assert "They are: public.expenses." in refusals[-1]
    assert ("amount numeric" in listing, "card" in listing, "status" in listing) == (1, 0, 0)
    assert_nothing_leaked(one_chat)


def test_a_search_can_filter_only_by_the_columns_that_find_rows_may_use(world, one_chat):
    def search(where, **fields):
        return Call("search_knowledge", {"query": "taxi", "where": where, **fields})

    expenses = {"sources": ["public.expenses"]}
    refused = (
        search({"card": {"gt": "u"}}),
        search({"not": {"or": [{"amount": 1}, {"status": "void"}]}}, **expenses),
        search({"vendors.rating": {"gt": "u"}}, **expenses),
        # Notes are watched by this column, but expenses have an unselected one of the same name.
        search({"written_on": {"gt": "2026-01-01"}}),
    )
    allowed = (
        search({"amount": 14.11, "payee": "Cab"}, **expenses),
        search({"written_on": {"gt": "2026-01-01"}}, sources=["public.ledger_notes"]),
    )
    one_chat.say(Turn(calls=(*refused, *allowed)), "No.")
    ask(world, "Lunch?")
    *refusals, expense, note = one_chat.chats[-1].results
    assert ["you may use" in each for each in refusals] == [True] * 4
    assert ("amount: 14.11" in expense, "up to 600" in note) == (True, True)
    assert_nothing_leaked(one_chat)


def test_the_model_cannot_widen_the_agents_filter(world, one_chat):
    everything = {"or": [{"amount": {"gt": 0}}, {"not": {"amount": {"gt": 0}}}]}
    one_chat.say(find(where=everything, limit=0), reading(one_chat, "{}", r"rows: (\d+)\."))
    booked = in_sql(world, "select count(*) from expenses where status = 'booked'")
    assert ask(world, agent="booked")["answer"] == str(booked)


def test_a_total_that_was_cut_says_so_within_any_budget(world, one_chat):
    limit = "update groundwell.collections set max_counted_rows = {}"
    world.database.execute(limit.format(20))
    one_chat.say(find(totals=["amount", "payee", "memo", "category"], budget=300), "Unknown.")
    try:
        ask(world)
    finally:
        world.database.execute(limit.format("default"))
    [result] = one_chat.chats[-1].results
    assert "totals are incomplete" in result
    assert "The list was cut" in result
    assert estimate_tokens(result.partition(">")[2].rpartition("<")[0]) <= 300
