import pytest

from groundwell.admin.cloud.catalog import AWS, GCP
from groundwell.admin.cloud.tofu import Tofu, install_toolchain
from groundwell.local.binaries import ensure_installed
from tests.support.clouds import sealed_environment


@pytest.mark.deployment
@pytest.mark.timeout(900)
@pytest.mark.parametrize("cloud", [GCP, AWS], ids=lambda cloud: cloud.name)
def test_the_module_is_valid_and_formatted_offline(cloud, tmp_path):
    install_toolchain(cloud, ensure_installed)
    with sealed_environment():
        tofu = Tofu.prepare(cloud, tmp_path, ensure_installed, print)
        assert tofu.run("default", "validate").strip() == "Success! The configuration is valid."
        assert tofu.run("default", "fmt", "-check") == ""
