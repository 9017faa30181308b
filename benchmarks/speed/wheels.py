"""Public packages, as real code to measure with."""

import subprocess
import sys
import zipfile
from pathlib import Path

from groundwell.errors import UnavailableError


def python_files(package: str, cache: Path) -> dict[str, str]:
    """Texts by path. The package is downloaded once."""
    folder = cache / "wheels" / package
    if not any(folder.glob("*.whl")):
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
        if subprocess.run([sys.executable, "-m", "pip", *download, package]).returncode:
            raise UnavailableError(f"{package} could not be downloaded.", "Check the network.")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = sorted(name for name in wheel.namelist() if name.endswith(".py"))
        return {name: wheel.read(name).decode(errors="replace") for name in names}
