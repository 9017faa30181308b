"""clients/typescript, packed and installed outside the checkout: in Node.js, Deno and Chromium."""

import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound
from werkzeug.middleware.shared_data import SharedDataMiddleware

from groundwell import Client
from groundwell.local.web import WebServer
from groundwell.resources import resource_path
from tests.frontend.conftest import MARKUP
from tests.support.browser import browser as browser
from tests.support.commands import Shell
from tests.support.folders import write_files
from tests.support.pages import blocks_in, read_page
from tests.support.providers import Call, FakeOpenAI, Turn
from tests.support.served import Project, serving

PACKAGE = resource_path("clients", "typescript")
GUIDE = read_page("docs", "guides", "frontend.md")
README = read_page("README.md")
RUNTIMES = {
    "node": ["node"],
    "deno": ["node", "node_modules/deno/bin.cjs", "run", "--allow-net=127.0.0.1", "--allow-env"],
}
ENDLESS = Turn("**On** and on [3]. ![](image.png)", endless=True)
NODE_VERSION = int(re.search(r"Node\.js (\d+) or later", GUIDE)[1])


def run(folder, *command):
    quiet = {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(folder / ".deno")}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | quiet, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """An app with the packed package, in which the scripts and the guide's snippets compile."""
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    folder = tmp_path_factory.mktemp("app")
    run(folder, resource_path("scripts", "typescript"), "pack", "--pack-destination", folder)
    (folder / "package.json").write_text('{"type": "module"}')
    run(folder, "npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz"))
    assert [path.name for path in (folder / "node_modules").glob("[!.]*")] == ["groundwell"]
    for library in (PACKAGE / "node_modules").glob("[!.]*"):
        (folder / "node_modules" / library.name).symlink_to(library)

    for name in ("example", "test"):
        shutil.copytree(PACKAGE / name, folder / name)
    snippets = re.findall(r"```tsx?\n// (\S+)\n(.*?)```", GUIDE, re.DOTALL)
    assert len(snippets) == GUIDE.count("```ts") > 0
    for name, snippet in snippets:
        (folder / "test" / name).write_text(snippet)
    (snippet,) = blocks_in(README, "ts")
    (folder / "test" / "readme.ts").write_text(
        'import assert from "node:assert";\nimport { given, supabase } from "./setup.js";\n'
        + snippet.replace('"http://127.0.0.1:8000"', "given.functionsUrl")
        + 'assert.deepEqual(hits.map((hit) => hit.path), ["Charged twice"]);'
    )
    shutil.copy(PACKAGE / "tsconfig.json", folder)
    run(folder, "node", "node_modules/typescript/bin/tsc", "--noEmit", "false", "--outDir", "out")
    return folder


def run_script(app, world, runtime, name):
    given = {
        "url": world.api.url,
        "gatewayUrl": world.api.gateway_url,
        "key": world.api.anon_key,
        "token": world.api.token(world.owner),
        "modelUrl": world.chat.url,
    }
    run_compiled(app, runtime, name, given)


def run_compiled(app, runtime, name, given):
    version = subprocess.check_output(["node", "--version"], text=True)
    if runtime == "node" and int(version[1:].partition(".")[0]) < NODE_VERSION:
        pytest.skip(f"supabase-js needs Node.js {NODE_VERSION} or later")
    run(app, *RUNTIMES[runtime], f"out/test/{name}.js", json.dumps(given))


def script_a_conversation(chat):
    """Two turns, of which the second uses the app's tool; then one to stop, and an outage."""
    chat.say(
        "In five days [1].",
        Call("search_knowledge", {"query": "tracking"}),
        Turn("One moment.", (Call("open_ticket", {"subject": "No tracking"}),)),
        "Ticket 42 is open. Parcels ship on weekdays [2].",
        ENDLESS,
    )
    for request in (6, 7):
        chat.fail(chat.outage(), request)


def check_the_conversation(chat):
    after_the_tool = chat.chats[3]
    assert "In five days [1]." in after_the_tool.text
    assert json.loads(after_the_tool.results[-1]) == {"output": {"ticket": 42}}
    assert chat.hung_up.wait(20)
    assert not any("will be instant" in sent.text for sent in chat.chats)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_client_searches_streams_and_fails_with_types(app, world, runtime):
    world.chat.say("In five days ✓ [1].", ENDLESS)
    run_script(app, world, runtime, "client")
    assert world.chat.hung_up.wait(20)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_rows_and_the_instantsearch_client_need_no_function(app, world, runtime):
    run_script(app, world, runtime, "rows")


def test_the_ai_sdk_holds_a_conversation_and_uses_the_search_tools(app, world):
    script_a_conversation(world.chat)
    world.chat.say("Yes.", Call("searchHelp", {"query": "refunds"}), "Five days.")
    run_script(app, world, "node", "conversation")
    check_the_conversation(world.chat)
    assert "within five days" in world.chat.chats[-1].results[0]


def test_the_example_page_searches_and_chats(app, world, browser, tmp_path):
    bundle = ("example/main.tsx", "--bundle", "--format=esm", "--outdir=example/dist")
    run(app, "node_modules/esbuild/bin/esbuild", *bundle)
    site = WebServer(SharedDataMiddleware(NotFound(), {"/": str(app / "example")}), threads=2)
    tokens = {"Owner": world.api.token(world.owner)}
    project = {"url": world.api.url, "key": world.api.anon_key, "tokens": tokens}
    (app / "example" / "project.json").write_text(json.dumps(project))
    script_a_conversation(world.chat)
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))

    def send(question):
        expect(page.get_by_role("button", name="Send")).to_be_visible()
        page.get_by_label("Question").fill(question)
        page.keyboard.press("Enter")

    try:
        page.goto(f"{site.url}/index.html")
        page.get_by_placeholder("Search the shop").press_sequentially("doorpl")
        title = page.locator(".ais-Highlight", has_text="doorplate")
        expect(title.locator("mark")).to_have_text(["doorplate"])
        assert title.text_content().replace("\u2060", "") == MARKUP
        send("When do refunds arrive?")
        page.get_by_text("[1] Refunds").click()
        expect(page.locator("article details[open]")).to_contain_text("within five days")
        send("My parcel has no tracking. Please open a ticket.")
        expect(page.get_by_text("[2] Shipping")).to_be_visible()
        expect(page.locator("article .note")).to_have_text(
            ["Used search_knowledge", "Used open_ticket"]
        )
        page.screenshot(path=tmp_path / "two-turns.png")
        send("Tell me everything about refunds.")
        answer = page.locator("article").last
        expect(answer.locator("strong").first).to_have_text("On")
        page.get_by_label("Question").fill("Are you there?")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Stop").click()
        expect(answer.locator(".note")).to_have_text("This answer is unfinished.")
        expect(answer.locator("summary")).to_have_text("[3] Refunds")
        expect(answer.locator("img")).to_have_count(0)
        expect(page.get_by_label("Question")).to_have_value("Are you there?")
        page.get_by_role("button", name="Send").click()
        expect(page.get_by_role("alert")).to_contain_text("unavailable")
        world.chat.say(*[Call("open_ticket", {"subject": "Again"})] * 9)
        send("Open tickets for ever.")
        expect(answer.locator(".note")).to_have_text(
            ["Used open_ticket"] * 4 + ["This answer is unfinished."]
        )
    finally:
        page.screenshot(path=tmp_path / "example.png", full_page=True)
        page.close()
        site.close()
    check_the_conversation(world.chat)
    assert len(world.chat.chats) == 7 + 4
    assert faults == []


def test_the_readmes_snippets_work_on_a_hosted_project(app, blank_database, tmp_path, monkeypatch):
    """The project has no functions of its own, and only the server's port is not as written."""
    monkeypatch.chdir(write_files(tmp_path, {"refunds.py": "def issue_refund():\n    pass\n"}))
    tables = read_page("docs", "guides", "your-own-tables.md")
    manager = re.search(r"--user ([\w-]+)", tables)[1]
    blank_database.execute(blocks_in(tables, "sql")[0])
    _, (migrate, suggest, serve), (*on_a_repository, _) = (
        re.findall(r"^groundwell (.*?) *(?:[#>]|$)", block, re.MULTILINE)
        for block in blocks_in(README, "sh")
    )
    with Project(blank_database) as project, FakeOpenAI() as chat:
        settings = project.settings | chat.settings | {"database_url": blank_database.url}
        lines = [f"GROUNDWELL_{name.upper()}='{value}'\n" for name, value in settings.items()]
        (tmp_path / ".env").write_text("".join(lines))
        shell, token = Shell(embedding_model="none"), project.keys.user_token(manager)
        shell.run(migrate)
        assert "public.tickets" in shell.run(suggest)
        blank_database.execute("".join(blocks_in(README, "sql")))

        with serving(shell, *serve.split()[1:]) as served, Client(served.url, token) as user:
            chat.say("They expect the postage [1].", "In one function.")
            reply = user.ask("Who wants a refund?", agent="help", wait_ms=30_000)
            assert [citation.path for citation in reply.citations] == ["Late parcel"]
            given = {"url": settings["supabase_url"], "key": settings["anon_key"], "token": token}
            given["functionsUrl"] = served.url
            run_compiled(app, "node", "readme", given)

            shell.run(f"{migrate} --app code")
            shell = shell.with_settings(functions_url=served.url)
            _, found, blueprint, answer = (
                shell.run(f"{line} --env-file .env") for line in on_a_repository
            )
    assert "issue_refund" in found
    assert "refunds.py" in blueprint
    assert "In one function." in answer


def test_the_lock_file_names_no_registry():
    lock = json.loads((PACKAGE / "package-lock.json").read_text())
    assert "node_modules/@supabase/supabase-js" in lock["packages"]
    assert [name for name, package in lock["packages"].items() if "resolved" in package] == []
