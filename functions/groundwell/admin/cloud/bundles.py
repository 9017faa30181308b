"""One zip for each function, which holds only what that function runs."""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwell.admin.cloud import wheels
from groundwell.admin.cloud.catalog import AWS, GCP, PYTHON_VERSION, Cloud, Function, Install
from groundwell.admin.cloud.modules import source_files
from groundwell.errors import ConfigurationError, TooLargeError
from groundwell.resources import resource_path
from groundwell.settings import MEGABYTE

LAMBDA_MOST_ZIPPED = 50 * MEGABYTE
LAMBDA_MOST_UNZIPPED = 250 * MEGABYTE

_LAMBDA_ADAPTER = "groundwell.http.aws_lambda"
_LAMBDA_ENTRY_POINT = f"""\
from {_LAMBDA_ADAPTER} import LambdaFunction
from {{module}} import create_handler

handle = LambdaFunction(create_handler)
"""


@dataclass(frozen=True)
class Bundle:
    path: Path
    sha256: str
    zipped_bytes: int
    unzipped_bytes: int


def build_bundles(
    cloud: Cloud, functions: Sequence[Function], folder: Path, install: Install
) -> dict[Function, Bundle]:
    """A bundle's bytes depend on neither the time, the folder nor the functions built with it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigurationError(
            f"Bundles cannot be written to {folder}: {error.strerror}.", "Choose another folder."
        ) from error
    paths = {function: folder / f"{function.name}-{cloud.name}.zip" for function in functions}
    if cloud == GCP:
        return {each: _write_zip(path, _cloud_run_files(each)) for each, path in paths.items()}
    return _lambda_bundles(paths, install)


def requirements_of(function: Function, cloud: Cloud) -> list[str]:
    locks = (resource_path("requirements", "bundles", f"{x.name}.txt") for x in (function, cloud))
    return sorted({pin for lock in locks for pin in lock.read_text(encoding="utf-8").splitlines()})


def _cloud_run_files(function: Function) -> dict[str, bytes]:
    """Cloud Build installs the requirements."""
    return source_files([function.module], function.never_imports) | {
        "main.py": resource_path("functions", function.name, "main.py").read_bytes(),
        "requirements.txt": "".join(f"{pin}\n" for pin in requirements_of(function, GCP)).encode(),
    }


def _lambda_bundles(paths: Mapping[Function, Path], install: Install) -> dict[Function, Bundle]:
    python = install(f"Python {PYTHON_VERSION}", [f"python {PYTHON_VERSION}.*"]) / "bin" / "python"
    pins = {function: requirements_of(function, AWS) for function in paths}
    ours = {
        function: source_files([function.module, _LAMBDA_ADAPTER], function.never_imports)
        for function in paths
    }
    bundles = {}
    with tempfile.TemporaryDirectory(prefix="groundwell-bundle-") as scratch:
        # The functions share most of their files, which are installed and compiled once.
        site = Path(scratch, "site")
        wheels.install_wheels({pin for group in pins.values() for pin in group}, site)
        for files in ours.values():
            _write_files(site, files)
        wheels.compile_bytecode(python, site)
        for function, path in paths.items():
            files = _read_files(site, [*ours[function], *wheels.files_of(pins[function], site)])
            files["main.py"] = _LAMBDA_ENTRY_POINT.format(module=function.module).encode()
            bundles[function] = _write_zip(path, files)
            _check_lambda_limits(bundles[function])
    return bundles


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _read_files(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    wanted = {*names}
    wanted |= {wheels.bytecode_of(name) for name in wanted if name.endswith(".py")}
    return {name: (folder / name).read_bytes() for name in wanted}


def _write_zip(path: Path, files: Mapping[str, bytes]) -> Bundle:
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    content = path.read_bytes()
    unzipped = sum(map(len, files.values()))
    return Bundle(path, hashlib.sha256(content).hexdigest(), len(content), unzipped)


def _check_lambda_limits(bundle: Bundle) -> None:
    if bundle.zipped_bytes > LAMBDA_MOST_ZIPPED or bundle.unzipped_bytes > LAMBDA_MOST_UNZIPPED:
        raise TooLargeError(
            f"{bundle.path.name} has {bundle.zipped_bytes:,} bytes, {bundle.unzipped_bytes:,} "
            f"unzipped; Lambda takes {LAMBDA_MOST_ZIPPED:,} and {LAMBDA_MOST_UNZIPPED:,}.",
            "Remove a dependency from the function's group in pyproject.toml, or deploy to gcp.",
        )
