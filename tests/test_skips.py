import os
import subprocess
import sys

import pytest

from groundwell.resources import resource_path


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--forbid-skips"], 1)])
def test_a_skip_fails_the_run_only_when_skips_are_forbidden(tmp_path, options, status):
    (tmp_path / "test_one.py").write_text("import pytest\ndef test_one(): pytest.skip('absent')")
    variables = {
        "PYTHONPATH": str(resource_path()),
        "PYTEST_ADDOPTS": "",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.skips", *options]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True)
    assert done.returncode == status, done
    assert (b"Skipped: absent" in done.stdout) == bool(options)
