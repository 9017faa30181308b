"""Choosing rows and shaping results, through the function and the tools."""

import pytest

from groundwell import Client, errors
from groundwell.api import routes
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.tool import ToolContext
from tests.support import crm
from tests.support.api import Api
from tests.support.providers import FakeOpenAI

DEALS = ["public.deals"]


@pytest.fixture(scope="module")
def world(databases):
    with databases.migrated() as database, FakeOpenAI() as provider:
        database.execute("delete from groundwell.recipes")
        with Api(database, cron=False, **provider.settings) as api:
            api.set_model("openai:text-embedding-3-small@32")
            database.execute(crm.SCHEMA + crm.ROWS)
            api.wait_until_idle()
            yield api, provider


@pytest.fixture
def api(world):
    return world[0]


@pytest.fixture
def member(api):
    with Client(api.url, api.token(crm.MEMBER)) as client:
        yield client


@pytest.fixture
def service(api):
    with Client(api.url, api.service_key) as client:
        yield client


@pytest.fixture
def rpcs(monkeypatch):
    """The readers' RPCs, by name."""
    names, call = [], Rpc.call

    def counted(self, function, **arguments):
        if function.startswith(("groundwell_scope", "groundwell_search")):
            names.append(function)
        return call(self, function, **arguments)

    monkeypatch.setattr(Rpc, "call", counted)
    return names


def add_remarks(api, team, texts):
    api.database.execute(
        """insert into remarks (id, team, name, body)
           select %(team)s * 10000 + n, %(team)s, 'Note', body
           from unnest(%(texts)s::text[]) with ordinality t (body, n)""",
        {"team": team, "texts": texts},
    )
    api.wait_until_idle()


def test_scopes_choose_tenants_and_the_service_key_gets_none_by_default(member, service):
    def scopes(client, **fields):
        return {hit.scope for hit in client.search("call", mode="keyword", **fields).hits}

    assert scopes(member) == scopes(member, scopes="all") == {"1", "2"}
    assert scopes(member, scopes=[2, 3]) == scopes(member, contract_id=2) == {"2"}
    assert scopes(service) == set()
    assert scopes(service, scopes="all") == {"1", "2", "3"}
    assert scopes(member, collection="code") == scopes(member, sources=DEALS) == set()


def test_select_returns_live_columns_under_the_callers_rights(api, member):
    def rows(*ids, select=("seats", "companies.city")):
        found = member.search("renewal", sources=DEALS, where={"id": {"in": ids}}, select=select)
        return {int(hit.source_id): hit.row for hit in found.hits}

    api.database.execute("update deals set seats = 41 where id = 3")
    # Deal 6 belongs to a company that the member cannot see, and deal 7 is hidden.
    assert rows(3, 6, 7) == {
        3: {"seats": 41, "companies.city": "Oslo"},
        6: {"seats": 1, "companies.city": None},
    }
    with pytest.raises(errors.ForbiddenError, match="margin"):
        rows(7, select=["margin"])
    with pytest.raises(errors.InvalidRequestError, match="'colour', which select names"):
        rows(3, select=["seats", "colour"])
    hits = member.search(
        "renewal call", contract_id=1, select=["mood", "stage"], mode="keyword"
    ).hits
    assert (hits[0].row, [*hits[1].row]) == ({"mood": "calm"}, ["stage"])


@pytest.mark.parametrize("fields", [{"group_by": "row"}, {"collapse": False, "mode": "keyword"}])
def test_pages_show_every_row_once(api, member, fields):
    fields |= {"sources": DEALS, "where": {"id": {"lt": 130}}, "limit": 17}
    visible = api.database.as_user(crm.MEMBER).column("select id::text from deals where id < 130")
    pages = [member.search("renewal soon", offset=n, **fields).hits for n in range(0, 102, 17)]
    assert [len(page) for page in pages] == [17, 17, 17, 17, len(visible) - 68, 0]
    assert sorted(hit.source_id for page in pages for hit in page) == sorted(visible)
    with pytest.raises(errors.InvalidRequestError, match="GROUNDWELL_MAX_OFFSET"):
        member.search("renewal", offset=1001)


def test_one_long_row_does_not_crowd_out_the_others_when_grouped(api, service):
    long = "".join(f"## Part {n}\n\nInvoice {n}, invoice, invoice.\n\n" for n in range(400))
    add_remarks(api, 11, [long, *["The monthly invoice was paid by card."] * 6])

    def rows(**fields):
        return [hit.source_id for hit in service.search("invoice", contract_id=11, **fields).hits]

    assert len(set(rows(mode="keyword"))) <= 2
    assert sorted(rows(group_by="row", mode="keyword")) == [f"11000{n}" for n in range(1, 8)]
    assert len(rows(group_by="row")) == 7


def test_identical_rows_collapse_unless_asked_not_to_and_take_few_calls(api, service, rpcs):
    add_remarks(api, 12, ["The rent was paid."] * 2000 + ["The rent is late again, and by a lot."])
    hits = service.search("rent", contract_id=12, mode="keyword").hits
    assert [len(hit.duplicates) for hit in hits] == [1999, 0]
    assert len(rpcs) == 2
    for apart in ({"collapse": False}, {"select": ["id"]}):
        assert len(service.search("rent", contract_id=12, mode="keyword", **apart).hits) == 10


@pytest.mark.parametrize(
    ("number", "text", "query", "expected"),
    [
        (0, "🎉 The cafés renewed; no renown.", "the cafe renewing", ["cafés", "renewed"]),
        (1, "Call getUserName, not username2.", "user", ["getUserName"]),
        (2, "来週の予算会議はbudgetです。", "予算会議 budget", ["予算会議", "budget"]),
        (3, "Nothing alike.", "zebra", []),
    ],
)
def test_highlights_are_the_words_that_match(api, service, number, text, query, expected):
    add_remarks(api, 20 + number, [text])
    (hit,) = service.search(query, contract_id=20 + number, highlight=True, min_similarity=-1).hits
    assert [hit.text[start:end] for start, end in hit.highlights] == expected


def test_min_similarity_drops_only_hits_that_match_no_word(member):
    def hits(query, **fields):
        return member.search(query, sources=["public.remarks"], **fields).hits

    high, low = (hit.similarity for hit in hits("team 1", mode="vector"))
    above = hits("team 1", mode="vector", min_similarity=(low + high) / 2)
    assert [hit.similarity for hit in above] == [high]
    assert len(hits("zebra", min_similarity=-1)) == 2
    assert hits("zebra") == []
    assert hits("zebra", min_similarity=0.99) == []
    assert len(hits("call", min_similarity=0.99)) == 2
    assert hits("call", mode="keyword")[0].similarity is None


def test_status_source_and_why_cover_the_same_rows(member):
    won = {"where": {"stage": "won", "id": {"lt": 10}}}
    assert member.status(wait_ms=5000, **won).total == 2
    assert member.source(source_id=9, **won).text.startswith("Renewal number 9")
    for hidden in (3, 21):
        with pytest.raises(errors.NotFoundError):
            member.source(source_id=hidden, **won)
    assert member.why("renewal", "Deal 9", **won).verdict == "ranked"
    assert member.why("renewal", "Deal 3", **won).filters == ["where"]
    assert member.why("renewal", "Remark 1", sources=DEALS).filters == ["sources"]
    assert member.why("renewal", "Deal 21", **won).verdict == "absent"


def test_a_tool_call_narrows_the_requests_rows_and_cannot_widen_them(member):
    allowed = {"scopes": ["1"], "sources": DEALS, "where": {"id": {"lt": 10}}}
    context = ToolContext(member, "knowledge", None, row_filters=allowed)
    tools = tools_for("knowledge")

    def found(**arguments):
        output = tools["search_knowledge"].run(context, {"query": "renewal", **arguments})
        return sorted(passage.source_id for passage in output.passages)

    assert found() == found(where={"or": [{}, {"id": 12}]}) == ["3", "6", "9"]
    assert found(where={"stage": "won"}, sources=[*DEALS, "public.remarks"]) == ["9"]
    with pytest.raises(errors.InvalidRequestError, match=r"public\.deals"):
        found(sources=["public.remarks"])
    with pytest.raises(errors.NotFoundError):
        tools["read_source"].run(context, {"source_id": "12"})
    with pytest.raises(errors.InvalidRequestError, match="one whole scope"):
        context.call(routes.ARCHITECTURE)


def test_the_largest_query_and_limit_that_the_settings_allow_are_served(api, service):
    api.configure(max_query_characters=200_000, max_limit=2000)
    query = "renewal ".ljust(200_000)
    assert len(service.search(query, contract_id=1, limit=2000, mode="keyword").hits) > 50


def test_a_search_is_one_rpc_and_spends_nothing_on_a_caller_without_rows(world, member, rpcs):
    api, provider = world
    member.search("renewal")
    rpcs.clear()
    assert member.search("renewal soon", select=["stage"], highlight=True).hits[0].similarity
    assert rpcs == ["groundwell_search"]

    spent = len(provider.requests)
    with Client(api.url, api.token(crm.OUTSIDER)) as outsider:
        for fields in ({}, {}, {"scopes": [1]}, {"contract_id": 1}):
            assert outsider.search("a new question", **fields).hits == []
    assert len(provider.requests) == spent


def test_the_next_search_notices_a_change_of_model(api, member):
    api.database.execute("delete from remarks where team > 3")
    for model in ("openai:text-embedding-3-small@16", None, "openai:text-embedding-3-small@32"):
        member.search("renewal")
        api.set_model(model, "knowledge")
        api.wait_until_idle()
        api.database.execute("select groundwell.sweep()")
        reply = member.search("renewal")
        assert reply.freshness.fresh
        assert (reply.hits[0].similarity is None) == (model is None)
