"""One `groundwell serve` process, as browsers and MCP clients meet it."""

import json
import re
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest import mock

import anyio
import httpx
import httpx2
import mcp
import psycopg
import pytest
from mcp.client.streamable_http import streamable_http_client

from groundwell import Client
from groundwell.admin.doctor import delivery
from groundwell.resources import resource_path
from groundwell.server.issuer import Issuer
from groundwell.server.sign_ins import SignIns
from groundwell.server.user_mcp import UserMcp
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.commands import Shell
from tests.support.memos import AUTHOR, STRANGER, Memos
from tests.support.providers import FakeOpenAI, Turn
from tests.support.served import ISSUER, Project, serving

SEARCH = "/functions/v1/assemble-context/search"
PAGE = "https://app.example"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def world(databases):
    with databases.migrated() as database, Project(database) as project, FakeOpenAI() as chat:
        memos = Memos(project)
        memos.add("The retainer renews in March.")
        memos.add("The retainer was cancelled.", author=STRANGER)
        shell = Shell(
            **project.settings,
            **chat.settings,
            embedding_model="none",
            max_body_bytes=5000,
            cors_origins=PAGE,
        )
        with (
            serving(shell) as served,
            httpx.Client(base_url=served.url, trust_env=False, timeout=60) as http,
        ):
            wait_for(lambda: memos.count("chunks") == 2)
            yield SimpleNamespace(
                project=project, memos=memos, chat=chat, url=served.url, http=http
            )


def bearer(world, user):
    return {"Authorization": f"Bearer {world.project.keys.user_token(user)}"}


@asynccontextmanager
async def mcp_client(world, user):
    async with (
        httpx2.AsyncClient(headers=bearer(world, user), trust_env=False, timeout=60) as http,
        mcp.Client(streamable_http_client(f"{world.url}/mcp", http_client=http)) as client,
    ):
        yield client


def test_a_search_reaches_the_database_only_as_its_caller(world):
    headers, before = bearer(world, AUTHOR), len(world.project.calls)
    reply = world.http.post(SEARCH, json={"contractId": 1, "query": "retainer"}, headers=headers)
    assert [hit["text"] for hit in reply.json()["hits"]] == ["The retainer renews in March."]
    senders = {who for path, who in world.project.calls[before:] if is_a_read(path)}
    assert senders == {headers["Authorization"]}
    assert world.http.post(SEARCH, json={"contractId": 1, "query": "retainer"}).status_code == 401


def is_a_read(path):
    return not any(word in path for word in ("poll", "claim", "next_model", "optimize"))


def test_a_write_is_indexed_with_no_wake_up_and_nothing_is_reported_as_wrong(world):
    world.memos.add("The launch moves to Lisbon.", client=2)
    with Client(world.url, world.project.keys.service_key) as client:
        assert client.status(contract_id="2").freshness.degraded is None
        assert client.search("Lisbon", contract_id="2", wait_ms=30_000).hits
    database = world.project.database
    assert database.value("select count(*) from net.http_request_queue") == 0
    findings = delivery.check_wake_ups(database.connection, 1)
    assert {(each.status, "serve" in each.message) for each in findings} == {("ok", True)}


def test_an_answer_is_streamed_and_hanging_up_stops_the_model(world):
    world.chat.say(Turn("On and on. ", endless=True))
    body = {"contractId": 1, "prompt": "When is the retainer due?", "stream": True}
    path, headers = "/functions/v1/agent-handler", bearer(world, AUTHOR)
    with world.http.stream("POST", path, json=body, headers=headers) as reply:
        next(line for line in reply.iter_lines() if line == "event: text")
    assert world.chat.hung_up.wait(20)


def test_bad_requests_get_the_functions_own_errors(world):
    def refusal(path, content):
        reply = world.http.post(path, content=content, headers=bearer(world, AUTHOR))
        return reply.status_code, reply.json()["error"]["code"]

    large = json.dumps({"contractId": 1, "query": "x" * 6000}).encode()
    assert refusal(SEARCH, large) == refusal(SEARCH, iter([large])) == (413, "too_large")
    assert refusal(SEARCH, b"{") == (400, "invalid_request")
    assert refusal("/search", b"{}") == refusal(f"{SEARCH}/x", b"{}") == (404, "not_found")
    assert refusal(f"{SEARCH}/検索", b"{}") == (404, "not_found")
    assert refusal("/functions/v1/code-indexer", b"{}") == (401, "unauthorized")
    assert world.http.get("/health").json()["ok"] is True


def test_mcp_has_the_same_limit_on_a_body(world):
    reply = world.http.post("/mcp", json={"x": "x" * 6000}, headers=bearer(world, AUTHOR))
    assert reply.status_code == 413


@pytest.mark.anyio
async def test_an_unexpected_error_in_a_tool_is_neither_sent_nor_logged(monkeypatch, caplog):
    def fail(*_):
        raise ValueError("The retainer renews in March.")

    monkeypatch.setattr(UserMcp, "_run", fail)
    async with mcp.Client(UserMcp(Settings())) as client:
        result = await client.call_tool("search_knowledge", {"query": "retainer"})
    assert result.is_error
    assert "March" not in result.content[0].text + caplog.text


@pytest.mark.anyio
async def test_two_users_of_one_mcp_server_each_see_only_their_own_rows(world):
    seen = {AUTHOR: set(), STRANGER: set()}

    async def search(user, client):
        result = await client.call_tool("search_knowledge", {"query": "retainer", "scope": "1"})
        seen[user] |= {word for word in ("March", "cancelled") if word in result.content[0].text}

    async with mcp_client(world, AUTHOR) as first, mcp_client(world, STRANGER) as second:
        async with anyio.create_task_group() as group:
            for _ in range(3):
                group.start_soon(search, AUTHOR, first)
                group.start_soon(search, STRANGER, second)
        names = {tool.name for tool in (await second.list_tools()).tools}
        unknown = await second.call_tool("search_knowledge", {"query": "launch", "scope": "2"})
    assert seen == {AUTHOR: {"March"}, STRANGER: {"cancelled"}}
    assert "search_knowledge" in names
    assert "search_codebase" not in names
    assert unknown.is_error


@pytest.mark.anyio
async def test_with_no_scope_mcp_searches_every_scope_and_the_unscoped_tables(world):
    user = "00000000-0000-4000-8000-00000000000d"
    world.project.database.execute(
        f"""create table faqs (id int primary key, body text);
        alter table faqs enable row level security;
        create policy one on faqs for select using (auth.uid() = '{user}');
        grant select on faqs to authenticated;
        insert into faqs values (1, 'An otter swims.');
        select groundwell.watch('faqs', content_column => 'body')"""
    )
    world.memos.add("An otter sleeps.", client=7, author=user)
    world.memos.add("An otter dives.", client=8, author=user)
    with Client(world.url, world.project.keys.user_token(user)) as client:
        assert client.status(wait_ms=30_000).indexed == 3
    async with mcp_client(world, user) as client:
        for arguments, found in (({}, 3), ({"scope": "7"}, 1), ({"where": {"client_no": 8}}, 1)):
            result = await client.call_tool("search_knowledge", {"query": "otter", **arguments})
            assert result.content[0].text.count("An otter") == found
        totals = {"source": "public.memos", "totals": ["client_no"], "limit": 0}
        for scope, figures in (
            ({}, "2.\nclient_no: sum 15;"),
            ({"scope": "7"}, "1.\nclient_no: sum 7;"),
        ):
            result = await client.call_tool("find_rows", totals | scope)
            assert result.content[0].text.startswith(f"Matching rows: {figures}")


@pytest.mark.anyio
async def test_a_users_own_project_is_found_by_its_name(world):
    owner = "00000000-0000-4000-8000-00000000000c"
    world.project.database.execute(
        """with made as (insert into projects (name, owner_id) values ('Shop', %s) returning id)
        insert into project_files (project_id, path, content)
        select id, 'tax.py', 'def add_tax(): pass' from made""",
        [owner],
    )
    wait_for(lambda: world.memos.count("entities"))
    async with mcp_client(world, owner) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert "search_codebase" in names
        assert "search_knowledge" not in names
        source = await client.call_tool("read_source", {"file_path": "tax.py"})
        assert "add_tax" in source.content[0].text
        for arguments in ({}, {"project": "shop"}):
            result = await client.call_tool("search_codebase", {"query": "tax", **arguments})
            assert "tax.py" in result.content[0].text


def call_tool(world, token, name, **arguments):
    params = {"name": name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
    return world.http.post("/mcp", json=message, headers=headers)


@pytest.mark.parametrize("arguments", [{}, {"scope": "1"}])
def test_a_later_tool_call_makes_only_its_routes_rpc(world, arguments):
    token, made = world.project.keys.user_token(AUTHOR), []
    # What is remembered lapses each minute, which at most one of the later calls can meet.
    for _ in range(3):
        before = len(world.project.calls)
        assert "indexed" in call_tool(world, token, "index_status", **arguments).text
        made.append([path for path, sender in world.project.calls[before:] if token in sender])
    assert ["/rest/v1/rpc/groundwell_status"] in made


def test_a_remembered_user_loses_rows_and_an_expired_token_at_once(world):
    user, expiry = "00000000-0000-4000-8000-00000000000e", int(time.time()) + 600
    world.memos.add("A heron waits.", client=9, author=user)
    token = world.project.keys.user_token(user, exp=expiry)

    def search():
        return call_tool(world, token, "search_knowledge", query="heron", scope="9").text

    wait_for(lambda: "waits" in search())
    world.project.database.execute("update memos set author = %s where client_no = 9", [STRANGER])
    assert "waits" not in search()

    sign_ins = SignIns(Settings(**world.project.settings))
    with mock.patch("groundwell.server.sign_ins.time") as clock:
        clock.time.return_value = expiry - 1
        assert sign_ins.of(token) is sign_ins.of(token)
        clock.time.return_value = expiry
        assert sign_ins.of(token) is not sign_ins.of(token)


def test_mcp_sends_anyone_who_is_not_signed_in_to_supabase_auth(world):
    keys = world.project.keys
    expired = keys.user_token(AUTHOR, exp=1)
    for token in (None, "nonsense", expired, keys.anon_key, keys.service_key):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        reply = world.http.post("/mcp", json={}, headers=headers)
        assert reply.status_code == 401
    address = reply.headers["WWW-Authenticate"].removeprefix("Bearer resource_metadata=").strip('"')
    metadata = world.http.get(address, headers={"X-Forwarded-Proto": "https"}).json()
    assert metadata["resource"] == f"{world.url}/mcp".replace("http:", "https:")
    assert metadata["authorization_servers"] == [ISSUER]


def test_without_an_answer_from_auth_its_address_is_the_issuer_and_it_is_not_asked_again(world):
    url, calls = world.project.settings["supabase_url"] + "/no-auth", world.project.calls
    issuer = Issuer(Settings(supabase_url=url, anon_key="fake-key"))
    assert [issuer.url(), issuer.url()] == [f"{url}/auth/v1"] * 2
    assert sum(path.startswith("/no-auth") for path, _ in calls) == 1


def test_mcp_answers_the_allowed_pages_and_refuses_the_rest(world):
    def post(origin, headers):
        headers |= {"Origin": origin, "Accept": "application/json, text/event-stream"}
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return world.http.post("/mcp", json=listing, headers=headers)

    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, mcp-protocol-version",
    }
    preflight = world.http.options("/mcp", headers={"Origin": PAGE, **asked})
    signed_in, signed_out = post(PAGE, bearer(world, AUTHOR)), post(PAGE, {})
    for reply, status in ((preflight, 200), (signed_in, 200), (signed_out, 401)):
        assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (status, PAGE)
    assert "mcp-protocol-version" in preflight.headers["Access-Control-Allow-Headers"]
    assert signed_out.headers["Access-Control-Expose-Headers"] == "WWW-Authenticate"
    for origin in ("https://other.example", "null", world.url):
        refused = post(origin, bearer(world, AUTHOR))
        assert refused.status_code == 403
        assert "GROUNDWELL_CORS_ORIGINS" in refused.json()["error"]["hint"]


def test_the_guides_policies_let_an_assistant_read_and_only_the_app_write(world):
    database, guide = world.project.database, resource_path("docs", "guides", "mcp.md").read_text()

    def rows_reached(statement, **claims):
        with database.connection.transaction(force_rollback=True):
            database.execute("set local role authenticated")
            database.execute(
                "select set_config('request.jwt.claims', %s, true)", [json.dumps(claims)]
            )
            return database.connection.execute(statement).rowcount

    with database.connection.transaction(force_rollback=True):
        database.execute(
            """create table todos as select 1 as id;
            alter table todos enable row level security;
            create policy everything on todos using (true);
            grant all on todos to authenticated"""
        )
        database.execute(re.search(r"```sql\n(.*?)```", guide, re.DOTALL)[1].encode())
        assert rows_reached("select from todos", client_id="assistant") == 1
        for write in ("update todos set id = 2", "delete from todos"):
            assert (rows_reached(write), rows_reached(write, client_id="assistant")) == (1, 0)
        assert rows_reached("insert into todos values (2)") == 1
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            rows_reached("insert into todos values (2)", client_id="assistant")
