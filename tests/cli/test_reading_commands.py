import uuid

import pytest

from groundwell.resources import resource_path
from tests.support.commands import hosted_shell
from tests.support.folders import write_files
from tests.support.providers.openai import FakeOpenAI
from tests.support.providers.server import Call
from tests.support.sample import SAMPLE_CAMPAIGN_ID, SAMPLE_CONTRACT_ID


@pytest.fixture(scope="module")
def sample(shared_api):
    shared_api.database.execute(resource_path("sql/apps/agency/sample.sql").read_bytes())
    shared_api.wait_until_idle()
    return f"--contract {SAMPLE_CONTRACT_ID}"


def test_search_cites_each_hit_and_numbers_its_lines(shell, shop):
    assert (
        shell.run("search basketTotal -p shop -n 1")
        .splitlines()[0]
        .startswith("[1] web/basket.ts:1")
    )
    assert '8 │         return "refund" if' in shell.run("search 'money back' -p shop")


def test_json_is_the_http_reply(shell, shared_api, shop):
    project = shell.json(f"index {shop}")["projectId"]
    request = {"projectId": project, "query": "intent", "path": "**/router.py"}

    printed = shell.json("search intent -p shop --path '**/router.py'")

    assert printed == shared_api.post("assemble-context/search", request).json()
    assert [hit["path"] for hit in printed["hits"]] == ["shop/router.py"]


def test_the_current_folders_project_is_the_default(shell, shop, tmp_path, monkeypatch):
    shell.run(f"index {write_files(tmp_path, {'a.py': 'a = 1'})} --project other")
    monkeypatch.chdir(shop / "web")
    assert shell.json("search basket")["hits"][0]["path"] == "web/basket.ts"

    monkeypatch.chdir(shop.parent)
    for line in ("search basket", "search basket --project shpo"):
        hint = shell.error(line)["hint"]
        assert "'shop'" in hint
        assert "'other'" in hint


def test_a_watched_tables_scope_is_chosen_by_default_by_name_or_by_key(api, tmp_path):
    shell = hosted_shell(api)
    assert "groundwell index" in shell.error("search otter")["hint"]
    api.database.execute(
        """create table clients (id int primary key, name text);
        create table notes (id bigint primary key, client int references clients, body text);
        insert into clients values (42, 'Zoo');
        insert into notes values (1, 42, 'An otter.');
        select groundwell.watch('public.notes', 'knowledge', 'client', 'body')"""
    )
    assert "checks the grants" in shell.run("search otter -c 42")

    api.database.execute("grant select on notes to service_role")
    for choice in ("", "-c Zoo", "-c 42"):
        assert shell.json(f"search otter {choice} --wait-ms 20000")["hits"][0]["sourceId"] == "1"

    api.database.execute(
        """create table faqs as select 1 as id, 'An otter swims.' as body;
        alter table faqs add primary key (id);
        grant select on faqs to service_role;
        select groundwell.watch('faqs', content_column => 'body')"""
    )
    assert len(shell.json("search otter --wait-ms 20000")["hits"]) == 2
    api.database.execute("select groundwell.unwatch('faqs')")

    shell.run(f"ingest {write_files(tmp_path, {'a.md': 'A walrus.'})} --contract Aquarium")
    assert "'Aquarium', 'Zoo'. `--scope all`" in shell.error("search otter")["hint"]


@pytest.mark.parametrize(
    "line",
    ["architecture", "summary a.py", "source a.py", "references a", "why a shop/router.py"],
)
def test_every_look_up_passes_its_wait_on(shell, shop, line):
    assert "MAX_WAIT_MS" in shell.error(f"{line} -p shop --wait-ms 999999")["message"]


def test_a_users_token_reads_as_that_user(shell, shared_api, shop):
    stranger = shell.with_settings(access_token=shared_api.token(uuid.uuid4()))

    hidden = stranger.json("search intent -p shop")
    assert hidden["hits"] == []
    assert hidden == stranger.json("search intent -p other-name")
    assert stranger.json(f"index {shop}")["indexed"] == 4


def test_a_name_stands_for_the_users_own_scope_among_its_namesakes(api):
    owner = uuid.uuid4()
    api.database.execute(
        """with made as (
          insert into projects (name, owner_id) values ('twin', %s), ('twin', null) returning *)
        insert into project_files (project_id, path, content)
        select id, coalesce(owner_id::text, 'other'), 'otter' from made""",
        [owner],
    )
    shell = hosted_shell(api).with_settings(access_token=api.token(owner))
    hits = shell.json("search otter -p twin --wait-ms 20000")["hits"]
    assert [hit["path"] for hit in hits] == [str(owner)]


def test_users_text_cannot_drive_the_terminal(shell, tmp_path):
    hostile = "[red]walrus[/bold] :smile: \x1b]0;title\x07"
    name = hostile.replace("/", "")
    write_files(tmp_path, {f"{name}.txt": f"{hostile}\n" + "filler\n" * 20, f"{name}.png": "x"})

    shown = [shell.run(f"index {tmp_path} -p '{hostile}'"), shell.run("status")]
    shown.append(shell.run(f"search walrus -p '{hostile}'"))
    shown.append(shell.attempt(f"search walrus -p 'no {hostile}'").err)

    for text in shown:
        assert "[red]walrus[/bold] :smile: \\x1b]0;title\\x07" in text
        assert "\x1b" not in text


def test_the_tiers_take_paths_as_the_shell_completes_them(shell, shop, monkeypatch):
    monkeypatch.chdir(shop / "shop")

    assert "intent_engine" in shell.run("architecture --budget 500")
    assert "classify" in shell.run("summary intent_engine.py")
    assert shell.run("source ./router.py:4") == "def route(message):\n"
    assert shell.json("source --name IntentEngine.classify")["startLine"] == 7
    assert "shop/router.py" in shell.run("references IntentEngine")


def test_why_tells_ignored_from_skipped_from_ranked(shell, shop):
    def why(path):
        return shell.json(f"why intent {path} -p shop")["text"]

    assert why("build/out.js") == "build/out.js is ignored by git (.gitignore:1: build/)"
    assert why(".env") == ".env is skipped: a secret"
    assert "skipped" in why("blank.py").lower()
    assert "rank" in why("shop/intent_engine.py").lower()


def test_context_shows_where_the_budget_went(shell, sample):
    manifest = shell.json(f"context roadmap {sample} --budget 5000")["manifest"]
    shown = shell.run(f"context roadmap {sample} --budget 5000")

    assert f"{manifest['tokens']:,} of 5,000 tokens" in shown
    assert {entry["kind"] for entry in manifest["included"]} == {"record", "passage"}
    for entry in manifest["included"]:
        assert f"\n{entry['topic'] or entry['name']} " in shown


def test_context_lists_recipes_and_types_their_parameters(shell, sample):
    command = f"context ad-copy {sample} --param campaignId={SAMPLE_CAMPAIGN_ID}"
    command += " --param platform=linkedin --param campaignInput="

    assert "--param campaignId=<uuid>" in shell.run("context --list")
    assert shell.json(command + """'{"off": 10}'""")["campaignInput"] == {"off": 10}
    assert shell.json(command + "'a=b'")["campaignInput"] == "a=b"
    assert "not valid JSON" in shell.error(command + "'{off: 10}'")["message"]
    assert "campaignId" in shell.error(f"context ad-copy {sample}")["message"]


def test_markdown_context_is_the_prompt_text_alone(shell, sample):
    command = f"context roadmap {sample} --markdown"

    assert shell.run(command).rstrip() == shell.json(command)["text"].rstrip()
    assert shell.json(f"{command} --records-only")["relevantContext"] == []


def test_ask_without_a_model_shows_passages_and_the_setting(shell, shop):
    outcome = shell.attempt("ask 'how is intent classified?' -p shop")

    assert "shop/intent_engine.py" in outcome.out
    assert "GROUNDWELL_" in outcome.err
    assert shell.json("ask 'how is intent classified?' -p shop")["answer"] is None


def test_ask_streams_a_cited_answer(api, tmp_path):
    shell = hosted_shell(api)
    shell.run(f"index {write_files(tmp_path, {'a.py': 'walrus = 1'})}")
    with FakeOpenAI() as provider:
        api.configure(**provider.settings, chat_model="openai:small")
        provider.say(Call("search_codebase", {"query": "walrus"}), "It is\u2028one \x1b[2J [1].")
        outcome = shell.attempt("ask 'what is walrus?'")

    assert outcome.out.startswith("It is\u2028one \\x1b[2J [1].\n\nSources\n[1] a.py:1")
    assert 'search_codebase {"query": "walrus"}' in outcome.err
