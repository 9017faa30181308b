"""`groundwell deploy` with the real OpenTofu and providers, against loopback clouds.

These take minutes, so they run only when named: scripts/test tests/deploy/cloud/slow_apply.py"""

import base64
import json
import os
import subprocess

import pytest

from groundwell.deploy.cloud import bundles, wheels
from groundwell.deploy.cloud.catalog import AWS, GCP
from groundwell.deploy.cloud.tofu import install_toolchain
from groundwell.local.binaries import ensure_installed
from tests.support.clouds import gcp, sealed_environment
from tests.support.clouds.aws import REGION
from tests.support.commands import hosted_shell

pytestmark = pytest.mark.timeout(3600)

# With the characters that HCL would expand or unescape.
AWKWARD_KEY = 'fake-${key}-%{if}-$${x}-"\\'


def assert_no_key_is_on_disk(folder, *keys):
    files = [path for path in folder.rglob("*") if ".tfstate" in path.name or ".tfvars" in path.name]
    text = "".join(path.read_text() for path in files if path.is_file())
    assert "secret_fingerprints" in text
    assert '"resources"' in text
    for key in keys:
        assert key not in text
        assert base64.b64encode(key.encode()).decode() not in text


def destroy(cloud, folder, function):
    """As docs/deploy.md says to."""
    tofu, _ = install_toolchain(cloud, ensure_installed)
    command = [tofu, "destroy", "-auto-approve", f"-var-file={function}.tfvars.json"]
    subprocess.run(command, cwd=folder, env=os.environ | {"TF_WORKSPACE": function}, check=True)


def test_the_aws_module_applies_to_moto(api, aws, tmp_path, monkeypatch):
    install_toolchain(AWS, ensure_installed)
    functions, secrets, iam = map(aws.client, ("lambda", "secretsmanager", "iam"))
    shell = hosted_shell(api).with_settings(
        anon_key=api.anon_key, aws_region=REGION, deploy_folder=tmp_path
    )
    ...
