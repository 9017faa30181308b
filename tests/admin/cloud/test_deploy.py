"""`groundwell deploy` as typed, on a real database. A script stands in for OpenTofu, which
slow_apply.py runs for real."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest

from groundwell import Client
from groundwell.errors import ConfigurationError
from tests.support.api import wait_for
from tests.support.clouds import sealed_environment
from tests.support.commands import Shell
from tests.support.memos import Memos
from tests.support.providers import FakeGemini, FakeOpenAI

STAND_IN = Path(__file__).parents[2] / "support/clouds/tofu.py"
INDEXERS = ("code-indexer", "knowledge-ingest")
ALL = (*INDEXERS, "assemble-context", "agent-handler")
DEPLOY = "deploy gcp --skip-doctor"


class Deployment:
    def __init__(self, api, folder):
        self.database = api.database
        self.folder = folder / "groundwell-gcp"
        self.folder.mkdir()
        self.shell = Shell(
            supabase_url=api.url,
            database_url=api.database.url,
            anon_key=api.anon_key,
            service_key=api.service_key,
            gcp_project="fictional",
            gcp_region="us-east1",
            deploy_folder=folder,
        )

    def calls(self):
        log = self.folder / "calls.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def state(self, function):
        return json.loads((self.folder / f"{function}.state").read_text())

    def fail_after(self, applies):
        (self.folder / "fail-at").write_text(str(len(self.calls()) + applies + 1))

    def accepted_secrets(self):
        return [self.state(n)["secrets"]["GROUNDWELL_SIGNING_SECRET"].split(",") for n in INDEXERS]

    def stored_secret(self):
        return self.database.value("select max(decrypted_secret) from vault.decrypted_secrets")

    def collections(self, column):
        return self.database.column(
            f"""select {column} from groundwell.collections c
                left join groundwell.models m on m.id = c.model_id order by c.name"""
        )


@pytest.fixture
def deployment(api, tmp_path):
    api.database.execute("update groundwell.collections set worker_url = null where true")
    program = tmp_path / "tofu"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(STAND_IN)])} "$@"')
    program.chmod(0o755)
    with sealed_environment(PATH=f"{tmp_path}{os.pathsep}{os.defpath}"):
        yield Deployment(api, tmp_path)


@pytest.fixture
def provider_keys(api):
    with FakeGemini() as gemini, FakeOpenAI() as openai:
        api.configure(**gemini.settings, **openai.settings)
        yield gemini.settings | openai.settings


def test_every_missing_setting_is_named_at_once():
    message = Shell(anon_key="sb_publishable_x").error("deploy gcp")["message"]
    assert message == (
        "These are not set: GROUNDWELL_SUPABASE_URL, GROUNDWELL_DATABASE_URL, "
        "GROUNDWELL_SERVICE_KEY, GROUNDWELL_GCP_PROJECT, GROUNDWELL_GCP_REGION."
    )


@pytest.mark.parametrize(
    ("line", "settings", "expected"),
    [
        ("deploy azure", {}, "Use gcp or aws"),
        ("deploy aws indexer", {}, "code-indexer, knowledge-ingest"),
        ("deploy aws code-indexer --rotate-secret", {}, "Both indexers"),
        ("deploy aws", {"supabase_url": "http://127.0.0.1/rest/v1/"}, "without /rest/v1"),
        ("deploy aws", {"replica_url": "127.0.0.1"}, "Write GROUNDWELL_REPLICA_URL as"),
        ("deploy aws", {"worker_deadline_seconds": 800}, "lower GROUNDWELL_WORKER_DEADLINE"),
        ("deploy aws", {"agent_instructions": "é" * 2000}, "shorten GROUNDWELL_AGENT_INSTRUCTIONS"),
        ("deploy aws", {"deploy_name": "../elsewhere"}, "GROUNDWELL_DEPLOY_NAME is not valid"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_reached(line, settings, expected):
    error = Shell(**settings).error(line)
    assert expected in f"{error['message']} {error['hint']}"


@pytest.mark.parametrize(
    "database_url",
    [
        "postgresql://postgres:password@db.{}.supabase.co:5432/postgres",
        "postgresql://postgres.{}:password@pooler.invalid:5432/postgres",
    ],
)
def test_the_api_and_the_database_must_be_of_one_project(database_url):
    def message(project):
        # With no keys, so that nothing is reached.
        urls = {"supabase_url": f"https://{'a' * 20}.supabase.co"}
        shell = Shell(**urls, database_url=database_url.format(project))
        return shell.error("deploy aws")["message"]

    assert f"DATABASE_URL another, {'b' * 20}." in message("b" * 20)
    assert "another" not in message("a" * 20)


def test_settings_that_would_fail_once_deployed_stop_the_deploy(api, deployment):
    swapped = {"anon_key": api.service_key, "service_key": api.anon_key}
    for settings, expected in [
        (swapped, "ANON_KEY has the role service_role: give the publishable key."),
        (swapped, "SERVICE_KEY has the role anon: give the secret key."),
        ({"anon_key": "sb_publishable_other"}, "GROUNDWELL_ANON_KEY failed: Invalid API key."),
        ({"chat_model": "openai:any"}, "chat model, openai:any, needs GROUNDWELL_OPENAI_API_KEY"),
        ({"chat_model": "unheard-of"}, "does not name a chat model"),
        ({"embedding_model": "local"}, "choose a hosted one in GROUNDWELL_CODE_MODEL"),
        ({"rerank_model": "example/model"}, "A local reranker runs only in"),
    ]:
        assert expected in deployment.shell.with_settings(**settings).error(DEPLOY)["message"]
    assert deployment.calls() == []


def test_a_deploy_connects_the_database_and_prints_a_setting_that_works(api, deployment):
    printed = deployment.shell.run("deploy gcp")
    assert deployment.collections("worker_url") == [f"{api.url}/functions/v1/{n}" for n in INDEXERS]
    assert "The code collection has no model" in printed
    assert printed.count("A new row was found by keyword.") == 2
    assert printed.endswith("No check failed.\n")
    (export,) = (line for line in printed.splitlines() if line.startswith("export "))
    name, _, functions_url = shlex.split(export)[1].partition("=")
    assert name == "GROUNDWELL_FUNCTIONS_URL"
    pointed = Shell(functions_url=functions_url, service_key=api.service_key)
    assert pointed.json("search anything --project none")["hits"] == []


def test_a_deploy_has_what_an_older_chunker_cut_redone_without_a_write(api, deployment):
    deployment.shell.run(DEPLOY)
    Memos(api).add("The retainer renews in March.")
    api.wait_until_idle()
    # A worker that is still polling would notice the change by itself.
    time.sleep(2)
    api.database.execute(
        """update groundwell.documents set chunker_version = 1;
           update groundwell.collections set chunker_version = 1"""
    )
    deployment.shell.run(DEPLOY)
    wait_for(lambda: api.database.value("select chunker_version > 1 from groundwell.documents"), 10)


def test_a_deploy_whose_functions_do_not_work_fails_with_doctors_findings(deployment):
    deployment.shell.run(DEPLOY)
    # The test's functions keep the old secret, as if the cloud had not taken the new one.
    outcome = deployment.shell.attempt("deploy gcp --rotate-secret --json")
    checks = json.loads(outcome.out)["doctor"]["checks"]
    assert outcome.status == 1
    assert any("wake-up" in each["check"] for each in checks if each["status"] == "failed")


def test_each_function_gets_only_its_own_keys_and_none_is_written_down(
    api, deployment, provider_keys
):
    shell = deployment.shell.with_settings(**provider_keys, mcp_token="private", max_limit=50)
    outcome = shell.attempt(DEPLOY)
    assert "Signed-in users can chat with gemini:" in outcome.err
    providers = {"GROUNDWELL_GEMINI_API_KEY", "GROUNDWELL_OPENAI_API_KEY"}
    indexer = {"GROUNDWELL_SERVICE_KEY", "GROUNDWELL_SIGNING_SECRET"}
    for name in ALL:
        state = deployment.state(name)
        own = indexer if name in INDEXERS else {"GROUNDWELL_ANON_KEY"}
        assert state["secrets"].keys() == state["secret_fingerprints"].keys() == providers | own
        assert {key.removeprefix("GROUNDWELL_") for key in state["environment"]} == {
            *("SUPABASE_URL", "GEMINI_BASE_URL", "OPENAI_BASE_URL", "MAX_LIMIT")
        }
        visible = (deployment.folder / f"{name}.tfvars.json").read_text()
        visible += f"{state['arguments']} {outcome.out} {outcome.err}"
        assert not [key for key in state["secrets"].values() if key in visible]


def test_sizes_follow_the_workers_deadline_and_number(deployment):
    deployment.database.execute("update groundwell.collections set max_workers = 7 where true")
    deployment.shell.with_settings(worker_deadline_seconds=600).run(f"{DEPLOY} code-indexer")
    state = deployment.state("code-indexer")
    assert (state["timeout_seconds"], state["memory_mb"]) == (750, 2048)
    assert (state["max_requests"], state["requests_per_instance"]) == (16, 1)


def test_only_a_collection_without_a_model_gets_the_default(api, deployment, provider_keys):
    shell = deployment.shell.with_settings(**provider_keys)
    assert shell.json("deploy gcp --dry-run")["modelsSet"] == {
        "code": "gemini:gemini-embedding-2@768",
        "knowledge": "openai:text-embedding-3-small@1536",
    }
    api.set_model("openai:text-embedding-3-small@512", "knowledge")
    shell.run(DEPLOY)
    assert deployment.collections("m.spec") == [
        "gemini:gemini-embedding-2@768",
        "openai:text-embedding-3-small@512",
    ]
    assert deployment.collections("next_model_id") == [None, None]


def test_a_model_that_the_functions_could_not_run_stops_the_deploy(api, deployment):
    api.set_model("local:Xenova/all-MiniLM-L6-v2@384", "code")
    api.set_model("gemini:gemini-embedding-2@768", "knowledge")
    message = deployment.shell.error(DEPLOY)["message"]
    assert "runs only in the embedded stack" in message
    assert "needs GROUNDWELL_GEMINI_API_KEY" in message
    assert deployment.calls() == []


def test_a_database_that_is_not_migrated_stops_the_deploy(deployment, blank_database):
    error = deployment.shell.with_settings(database_url=blank_database.url).error(DEPLOY)
    assert "db migrate" in error["hint"]


def test_a_dry_run_plans_every_function_and_changes_nothing(deployment, provider_keys):
    deployment.database.execute("delete from vault.secrets where true")
    deployment.shell.with_settings(**provider_keys).run("deploy gcp --dry-run --rotate-secret")
    planned = [(call["function"], call["arguments"][0]) for call in deployment.calls()]
    assert planned == [(name, "plan") for name in ALL]
    assert deployment.stored_secret() is None
    assert deployment.collections("coalesce(worker_url, m.spec)") == [None, None]


def test_functions_deploy_one_at_a_time_and_share_a_new_signing_secret(deployment):
    deployment.database.execute("delete from vault.secrets where true")
    for name in ALL:
        outcome = deployment.shell.attempt(f"{DEPLOY} {name} --json")
    assert [call["function"] for call in deployment.calls()] == list(ALL)
    assert deployment.accepted_secrets() == [[deployment.stored_secret()]] * 2
    assert len(deployment.stored_secret()) > 40
    assert tuple(json.loads(outcome.out)["urls"]) == ALL


def test_wherever_a_rotation_stops_both_indexers_accept_the_databases_secret(deployment):
    deployment.shell.run(DEPLOY)
    for applies in (0, 1, 3, 4, 5):
        deployment.fail_after(applies)
        error = deployment.shell.error(f"{DEPLOY} --rotate-secret")
        assert "the cloud refused" in error["message"]
        assert deployment.shell.settings["service_key"] not in error["message"]
        assert all(deployment.stored_secret() in each for each in deployment.accepted_secrets())

    before = deployment.stored_secret()
    deployment.shell.attempt(f"{DEPLOY} --rotate-secret")
    assert deployment.stored_secret() != before
    assert deployment.accepted_secrets() == [[deployment.stored_secret()]] * 2


def test_other_settings_cannot_take_over_a_deployment(deployment):
    deploy = f"{DEPLOY} agent-handler"
    deployment.shell.run(deploy)
    moved = deployment.shell.with_settings(gcp_region="europe-west1")
    assert "GROUNDWELL_DEPLOY_NAME" in moved.error(deploy)["hint"]

    state = deployment.state("agent-handler")
    state["environment"]["GROUNDWELL_SUPABASE_URL"] = "https://production.invalid"
    (deployment.folder / "agent-handler.state").write_text(json.dumps(state))
    assert "serves https://production.invalid" in deployment.shell.error(deploy)["message"]
    assert len(deployment.calls()) == 1


def test_a_misspelt_region_can_be_corrected_after_the_first_deploy_fails(deployment):
    deployment.fail_after(0)
    deployment.shell.with_settings(gcp_region="us-east-1").error(DEPLOY)
    deployment.shell.run(f"{DEPLOY} code-indexer")
    assert deployment.state("code-indexer")["region"] == "us-east1"


def test_a_function_that_the_urls_leave_out_is_named(api):
    with Client(f"assemble-context={api.url}/functions/v1/assemble-context/", api.service_key) as c:
        assert c.search("anything", project_id="none").hits == []
        with pytest.raises(ConfigurationError, match="name no agent-handler"):
            c.ask("anything", project_id="none")
