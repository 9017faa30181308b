"""Lays out packages for Lambda's runtime, whatever machine this runs on."""

import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import uv

from groundwell.admin.cloud.catalog import PYTHON_VERSION
from groundwell.errors import UnavailableError

# Amazon Linux 2023 has glibc 2.34.
_PLATFORM = "x86_64-manylinux_2_34"
_TASK_ROOT = "/var/task"
# These describe the builder's machine.
_INSTALLER_NOTES = {"INSTALLER", "RECORD", "REQUESTED", "direct_url.json"}


def install_wheels(requirements: Iterable[str], folder: Path) -> None:
    pins = folder.with_name("requirements.txt")
    pins.write_text("\n".join(requirements), encoding="utf-8")
    command: list[str | Path] = [
        *(uv.find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:"),
        *("--python", sys.executable, "--python-version", PYTHON_VERSION),
        *("--python-platform", _PLATFORM, "--target", folder, "--requirement", pins),
    ]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise UnavailableError(
            f"The Linux wheels could not be installed: {done.stderr.strip()[-1000:]}",
            "Check the network and the free disk space, then run this again.",
        )


def compile_bytecode(python: Path, folder: Path) -> None:
    """Lambda's disk is read-only, so every cold start would otherwise compile every import."""
    command: list[str | Path] = [
        *(python, "-I", "-W", "ignore", "-m", "compileall", "-q", "-j", "0"),
        # Neither a time nor this folder's path may reach the bytecode.
        *("--invalidation-mode", "unchecked-hash", "-s", folder, "-p", _TASK_ROOT, folder),
    ]
    # Some wheels hold Python 2 files that nothing imports. As with pip, they stay uncompiled.
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def files_of(requirements: Iterable[str], folder: Path) -> list[str]:
    """The paths that these packages installed in the folder, without their commands."""
    names = {requirement.partition("==")[0] for requirement in requirements}
    return [
        path.as_posix()
        for name in names
        # A package whose marker excludes Linux is not there.
        for package in metadata.distributions(name=name, path=[str(folder)])
        for path in package.files or ()
        if path.parts[0] not in ("bin", "..") and path.name not in _INSTALLER_NOTES
    ]


def bytecode_of(path: str) -> str:
    folder, slash, name = path.removesuffix(".py").rpartition("/")
    return f"{folder}{slash}__pycache__/{name}.cpython-{PYTHON_VERSION.replace('.', '')}.pyc"
