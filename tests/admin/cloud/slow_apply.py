"""`groundwell deploy` with the real OpenTofu and providers, against loopback clouds.

These take minutes, so they run only when named: scripts/test tests/admin/cloud/slow_apply.py"""

import base64
import json
import os
import re
import subprocess

import pytest

from groundwell.admin.cloud.bundles import build_bundles
from groundwell.admin.cloud.catalog import AWS, FUNCTIONS, GCP
from groundwell.admin.cloud.tofu import install_toolchain
from groundwell.local.binaries import ensure_installed
from tests.support.clouds import gcp, sealed_environment
from tests.support.clouds.aws import REGION
from tests.support.commands import Shell

pytestmark = pytest.mark.timeout(3600)

# With the characters that HCL would expand or unescape.
AWKWARD_KEY = 'fake-${key}-%{if}-$${x}-"\\'


@pytest.fixture(autouse=True)
def unchecked_keys(monkeypatch):
    """These tests have no API to ask."""
    monkeypatch.setattr("groundwell.admin.cloud.preflight.check_keys", lambda _: None)


def assert_no_key_is_on_disk(folder, *keys):
    files = [
        path for path in folder.rglob("*") if ".tfstate" in path.name or ".tfvars" in path.name
    ]
    text = "".join(path.read_text() for path in files if path.is_file())
    assert "secret_fingerprints" in text
    assert '"resources"' in text
    for key in keys:
        assert key not in text
        assert base64.b64encode(key.encode()).decode() not in text


def destroy(cloud, folder, function):
    """As docs/guides/deploy.md says to."""
    tofu, _ = install_toolchain(cloud, ensure_installed)
    command = [tofu, "destroy", "-auto-approve", f"-var-file={function}.tfvars.json"]
    subprocess.run(command, cwd=folder, env=os.environ | {"TF_WORKSPACE": function}, check=True)


def shell_for(database, folder, **settings):
    """With no `api`, nothing sends the database's wake-ups to the URLs that a fake hands out."""
    return Shell(
        supabase_url="http://127.0.0.1/fictional",
        database_url=database.url,
        anon_key="sb_publishable_fake",
        service_key="sb_secret_fake",
        gemini_api_key=AWKWARD_KEY,
        deploy_folder=folder,
        **settings,
    )


def signing_secret(database):
    return database.value("select decrypted_secret from vault.decrypted_secrets")


def test_the_aws_module_applies_to_moto(database, aws, tmp_path, monkeypatch):
    # Everything that needs the network comes before the seal.
    install_toolchain(AWS, ensure_installed)
    bundles = build_bundles(AWS, FUNCTIONS[::3], tmp_path, ensure_installed)
    monkeypatch.setattr("groundwell.admin.cloud.rollout.build_bundles", lambda *_: bundles)
    built = {function.name: bundle for function, bundle in bundles.items()}
    functions, secrets, iam, logs = map(aws.client, ("lambda", "secretsmanager", "iam", "logs"))
    shell = shell_for(database, tmp_path, aws_region=REGION)

    def described(name):
        return functions.get_function(FunctionName=f"groundwell-{name}")["Configuration"]

    def keys_of(name):
        arn = described(name)["Environment"]["Variables"]["SECRET_ARN"]
        return json.loads(secrets.get_secret_value(SecretId=arn)["SecretString"])

    with sealed_environment(**aws.environment):
        for name, bundle in built.items():
            urls = shell.json(f"deploy aws {name} --skip-doctor")["urls"]
            full_name = f"groundwell-{name}"
            assert base64.b64decode(described(name)["CodeSha256"]).hex() == bundle.sha256
            assert functions.get_function_url_config(FunctionName=full_name)["AuthType"] == "NONE"
            policy = json.loads(functions.get_policy(FunctionName=full_name)["Policy"])
            assert {statement["Action"] for statement in policy["Statement"]} == {
                *("lambda:InvokeFunctionUrl", "lambda:InvokeFunction")
            }
            role = iam.get_role_policy(RoleName=full_name, PolicyName="own-secret-and-log")
            assert all(
                full_name in each["Resource"] for each in role["PolicyDocument"]["Statement"]
            )
        groups = logs.describe_log_groups()["logGroups"]
        assert [group["retentionInDays"] for group in groups] == [30, 30]
        assert keys_of("code-indexer") == {
            "GROUNDWELL_GEMINI_API_KEY": AWKWARD_KEY,
            "GROUNDWELL_SERVICE_KEY": "sb_secret_fake",
            "GROUNDWELL_SIGNING_SECRET": signing_secret(database),
        }
        assert keys_of("agent-handler").keys() == {
            "GROUNDWELL_GEMINI_API_KEY",
            "GROUNDWELL_ANON_KEY",
        }
        stored = database.column("select worker_url from groundwell.collections order by name")
        assert stored == [urls["code-indexer"], None]

        before = {name: described(name) for name in built}
        changed = shell.with_settings(gemini_api_key="fake-second-key", max_limit=50)
        assert changed.json("deploy aws agent-handler --skip-doctor")["urls"] == urls
        assert [name for name in built if described(name) != before[name]] == ["agent-handler"]
        assert keys_of("agent-handler")["GROUNDWELL_GEMINI_API_KEY"] == "fake-second-key"
        old, new = (
            each["Environment"]["Variables"]
            for each in (before["agent-handler"], described("agent-handler"))
        )
        assert old["SECRET_VERSION"] != new["SECRET_VERSION"]
        assert new["GROUNDWELL_MAX_LIMIT"] == "50"
        assert_no_key_is_on_disk(
            tmp_path, "sb_secret_fake", "fake-second-key", signing_secret(database)
        )

        destroy(AWS, tmp_path / "groundwell-aws", "agent-handler")
        assert len(functions.list_functions()["Functions"]) == 1


def test_the_gcp_module_applies_to_a_fake(database, tmp_path):
    install_toolchain(GCP, ensure_installed)
    folder = tmp_path / "groundwell-gcp"
    folder.mkdir()
    (folder / "fake_override.tf").write_text(gcp.PROVIDER_OVERRIDE)
    shell = shell_for(database, tmp_path, gcp_project=gcp.PROJECT, gcp_region="us-east1")
    project = f"projects/{gcp.PROJECT}"

    with gcp.FakeGcp() as cloud, sealed_environment(**cloud.environment):

        def service_of(name):
            path = f"{project}/locations/us-east1/functions/groundwell-{name}"
            return cloud.resources[path]["serviceConfig"]

        def keys_of(name):
            return {
                each["key"]: base64.b64decode(cloud.resources[path]["payload"]["data"]).decode()
                for each in service_of(name)["secretEnvironmentVariables"]
                for path in [f"{project}/secrets/{each['secret']}/versions/{each['version']}"]
            }

        planned = shell.attempt("deploy gcp agent-handler --dry-run")
        assert "google_cloudfunctions2_function.function will be created" in planned.err, planned
        assert "sb_publishable_fake" not in planned.err
        assert cloud.writes == []

        # Google keeps a function whose first build failed, and the next deploy must replace it.
        cloud.fails_builds = True
        assert "Build failed" in shell.error("deploy gcp code-indexer")["message"]
        cloud.fails_builds = False
        urls = shell.json("deploy gcp --skip-doctor")["urls"]
        assert any(re.match("DELETE .*/functions/.*code-indexer", each) for each in cloud.writes)
        assert urls == {each.name: service_of(each.name)["uri"] for each in FUNCTIONS}
        assert keys_of("agent-handler") == {
            "GROUNDWELL_ANON_KEY": "sb_publishable_fake",
            "GROUNDWELL_GEMINI_API_KEY": AWKWARD_KEY,
        }
        for name in urls:
            service = service_of(name)
            assert cloud.grants(f"serviceAccount:{service['serviceAccountEmail']}") == {
                (f"{project}/secrets/{each['secret']}", "roles/secretmanager.secretAccessor")
                for each in service["secretEnvironmentVariables"]
            }
        assert [role for _, role in cloud.grants("allUsers")] == ["roles/run.invoker"] * 4

        first, cloud.writes = signing_secret(database), []
        shell.run("deploy gcp --rotate-secret --skip-doctor")
        assert signing_secret(database) != first
        for name in ("code-indexer", "knowledge-ingest"):
            assert keys_of(name)["GROUNDWELL_SIGNING_SECRET"] == signing_secret(database)
        assert all("code-indexer" in each or "knowledge-ingest" in each for each in cloud.writes)
        # An old version goes only once the function has let go of it.
        steps = re.findall("addVersion|PATCH|destroy|DELETE", " ".join(cloud.writes))
        assert steps == ["addVersion", "PATCH", "destroy"] * 4
        assert_no_key_is_on_disk(tmp_path, "sb_secret_fake", first, signing_secret(database))

        destroy(GCP, folder, "agent-handler")
        assert sum("/functions/" in name for name in cloud.resources) == 3
