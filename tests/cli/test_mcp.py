import contextlib
import re
import subprocess

import anyio
import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from groundwell.cli.mcp.server import Server
from groundwell.cli.mcp.target import Target
from groundwell.settings import Settings
from groundwell.tokens import estimate_tokens
from tests.support.commands import PROGRAM, hosted_shell
from tests.support.folders import commit, git, write_files
from tests.support.providers.openai import FakeOpenAI

pytestmark = pytest.mark.anyio

CODE_TOOLS = {
    *("search_codebase", "get_architecture", "file_summary", "read_source", "find_references"),
    *("index_status", "grep_code", "list_files", "trace_calls"),
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def text_of(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    return content.text


def in_process(api, **target):
    return mcp.Client(Server(api.settings, Target(**target)))


@contextlib.contextmanager
def http_server(shell, *arguments):
    command = [*PROGRAM, "mcp", "--http", "--port", "0", *arguments]
    with subprocess.Popen(
        command, env=shell.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


async def test_over_stdio_an_agent_searches_summarises_edits_and_switches_branch(
    shell, shop_files, tmp_path
):
    commit(tmp_path, shop_files)
    arguments = [*PROGRAM[1:], "mcp", str(tmp_path), "--prefix", "reos_"]
    server = mcp.StdioServerParameters(command=PROGRAM[0], args=arguments, env=shell.environment)
    engine = "shop/intent_engine.py"

    async with mcp.Client(server) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} >= {f"reos_{name}" for name in CODE_TOOLS}
        assert all(tool.annotations.read_only_hint for tool in tools)

        found = await text_of(client, "reos_search_codebase", query="intent engine")
        assert found.startswith(f"[1] {engine}:")
        assert "classify" in await text_of(client, "reos_file_summary", file_path=engine)
        assert "intent_engine" in await text_of(client, "reos_get_architecture")
        assert "router.py" in await text_of(client, "reos_find_references", name="IntentEngine")

        git(tmp_path, "switch", "--create", "vouchers")
        commit(tmp_path, {engine: shop_files[engine].replace("refund", "voucher")})
        edited = await text_of(client, "reos_search_codebase", query="money back")
        assert "voucher" in edited
        assert "refund" not in edited

        git(tmp_path, "switch", "main")
        assert "refund" in await text_of(client, "reos_read_source", file_path=engine)
        # Use an absolute path through a symbolic link, as an editor may.
        (tmp_path / "link").symlink_to(tmp_path)
        absolute = str(tmp_path / "link" / engine)
        assert "refund" in await text_of(client, "reos_read_source", file_path=absolute)


async def test_the_knowledge_tools_are_listed_once_there_is_a_document(api, tmp_path):
    async def listed():
        async with in_process(api, folder=tmp_path) as client:
            return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    write_files(tmp_path, {"fees.md": "The fee is 100."})
    before = await listed()
    hosted_shell(api).run(f"ingest {tmp_path} --contract north")
    after = await listed()

    assert before.keys() == CODE_TOOLS
    assert after.keys() - CODE_TOOLS == {"search_knowledge", "find_rows", "assemble_context"}
    assert "contract" not in before["read_source"]["properties"]
    assert "contract" in after["read_source"]["properties"]


async def test_an_answer_does_not_wait_for_a_first_indexs_vectors(api, tmp_path):
    write_files(tmp_path, {f"m{n}.py": f"walrus_{n} = {n}" for n in range(40)})
    with FakeOpenAI() as provider:
        api.configure(**provider.settings)
        api.set_model(provider.spec)
        provider.hold("walrus_")
        async with in_process(api, folder=tmp_path) as client:
            with anyio.fail_after(20):
                status = await text_of(client, "index_status")

    assert status.startswith("40 of 40 documents are indexed")
    assert "found by keyword only" in status


async def test_a_stuck_edit_is_withheld_and_reported_not_waited_for(api, tmp_path, monkeypatch):
    write_files(tmp_path, {"a.py": "walrus = 1", "b.py": "walrus = 2"})
    async with in_process(api, folder=tmp_path) as client:
        assert "a.py" in await text_of(client, "search_codebase", query="walrus")
        api.wait_until_idle()
        api.stop_functions()
        api.database.execute("update groundwell.collections set worker_url = null")
        api.resume_functions(sweep=False)
        monkeypatch.setattr("groundwell.cli.mirror.waiting._SHORT_STALL_SECONDS", 0.1)
        write_files(tmp_path, {"a.py": "otter = 1"})
        found = await text_of(client, "search_codebase", query="walrus")

    assert "a.py" not in found
    assert "b.py" in found
    assert "withheld" in found


async def test_a_common_word_fits_the_budget_and_says_what_was_left_out(shared_api, tmp_path):
    body = "".join(f"def step_{n}(walrus):\n    return walrus + {n}\n\n" for n in range(25))
    write_files(tmp_path, {f"m{n}.py": body.replace("step", f"m{n}") for n in range(40)})

    async with in_process(shared_api, folder=tmp_path) as client:
        found = await text_of(client, "search_codebase", query="walrus")

    assert estimate_tokens(found) <= 3000
    assert "Left out" in found
    assert "Narrow" in found


async def test_a_project_whose_folder_is_gone_is_not_called_fresh(shell, tmp_path):
    folder = write_files(tmp_path / "moved", {"zoo.py": "walrus = 1"})
    shell.run(f"index {folder}")
    assert shell.json("status -p moved")["freshness"]["fresh"]
    folder.rename(tmp_path / "elsewhere")

    assert not shell.json("status -p moved")["freshness"]["fresh"]
    assert "gone" in shell.run("status")
    settings = Settings(**shell.settings)
    async with mcp.Client(Server(settings, Target(project="moved"))) as client:
        assert f"{folder} is gone" in await text_of(client, "grep_code", pattern="walrus")


async def test_mistakes_come_back_as_errors_that_say_what_to_do(shared_api, shop):
    async with in_process(shared_api, folder=shop) as client:
        assert "takes query" in await text_of(client, "search_codebase", fails=True, q="x")
        assert "read_source" in await text_of(client, "read_sauce", fails=True)
        unknown = await text_of(client, "search_knowledge", fails=True, query="x", contract="Nil")
    assert "no contract 'Nil'" in unknown


async def test_a_contract_is_chosen_by_argument_unless_the_server_is_pinned(
    shell, shared_api, shop, tmp_path
):
    write_files(tmp_path, {"north.md": "The fee is 100.", "south.md": "The fee is 200."})
    for name in ("north", "south"):
        shell.run(f"ingest {tmp_path / name}.md --contract {name}")

    async with in_process(shared_api, folder=shop) as client:
        assert "200" in await text_of(client, "search_knowledge", query="fee", contract="south")
        both = await text_of(client, "search_knowledge", query="fee", contract="all")
        assert all(fee in both for fee in ("is 100", "is 200"))
        assert "1 of 1" in await text_of(client, "index_status", contract="south")
        tables = await text_of(client, "find_rows", contract="south")
        assert re.search(r"compass_uploads\(id uuid, .*path text", tables)
        rows = await text_of(client, "find_rows", source="compass_uploads", contract="south")
        assert ("Matching rows: 1." in rows, "is 200" in rows, "north" in rows) == (1, 1, 0)
        assert "roadmap" in await text_of(client, "assemble_context", contract="south")
    async with in_process(shared_api, contract="north") as client:
        assert "search_codebase" not in {tool.name for tool in (await client.list_tools()).tools}
        assert "100" in await text_of(client, "search_knowledge", query="fee")
        refused = await text_of(client, "search_knowledge", fails=True, query="x", contract="south")
        await text_of(client, "search_knowledge", fails=True, query="fee", contract="all")
    assert "only the contract 'north'" in refused


async def test_over_http_a_hosted_project_is_served_to_the_tokens_bearer(shell, shop):
    project = shell.json(f"index {shop}")["projectId"]
    hosted = shell.with_settings(database_url=None, mcp_token="fake-token")
    bearer = httpx2.AsyncClient(headers={"Authorization": "Bearer fake-token"}, trust_env=False)

    with http_server(hosted, "--project", project) as url:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert httpx.post(url, json={}, headers=headers, trust_env=False).status_code == 401
        from_a_page = {"Authorization": "Bearer fake-token", "Origin": "https://page.example"}
        assert httpx.post(url, json={}, headers=from_a_page, trust_env=False).status_code == 403
        async with bearer, mcp.Client(streamable_http_client(url, http_client=bearer)) as client:
            assert "web/basket.ts" in await text_of(client, "search_codebase", query="basket")


def test_over_http_without_a_token_only_this_machines_programs_are_served(shell, shop):
    def status(url, **headers):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers["Accept"] = "application/json, text/event-stream"
        return httpx.post(url, json=ping, headers=headers, trust_env=False).status_code

    with http_server(shell, shop) as url:
        assert status(url) == 200
        assert status(url, Origin="https://page.example") == 403
        assert status(url, Host="rebound.example") == 421
    assert "GROUNDWELL_MCP_TOKEN" in shell.attempt("mcp --http --host 0.0.0.0").err
