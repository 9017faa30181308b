"""One zip for each function, with our source and only the packages that it needs."""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwell.admin.cloud import wheels
from groundwell.admin.cloud.catalog import AWS, GCP, PYTHON_VERSION, Cloud, Function, Install
from groundwell.errors import ConfigurationError, TooLargeError
from groundwell.resources import resource_path
from groundwell.settings import MEGABYTE

LAMBDA_MOST_ZIPPED = 50 * MEGABYTE
LAMBDA_MOST_UNZIPPED = 250 * MEGABYTE

_PACKAGE = Path(__file__).resolve().parents[2]
_FOLDERS = ("api", "engine", "http", "text")
# The local model needs packages that no bundle has. Without its module, a function says so.
_LEFT_OUT = ("__main__.py", "engine/models/local.py")
_LAMBDA_ENTRY_POINT = """\
from groundwell.http.aws_lambda import LambdaFunction
from {module} import create_handler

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


def _source_files() -> dict[str, bytes]:
    """By path in a bundle: the package's top-level modules, and the folders that functions run."""
    below = (path for folder in _FOLDERS for path in (_PACKAGE / folder).rglob("*.py"))
    paths = {*_PACKAGE.glob("*.py"), *below} - {_PACKAGE / name for name in _LEFT_OUT}
    return {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in paths}


def _cloud_run_files(function: Function) -> dict[str, bytes]:
    """Cloud Build installs the requirements."""
    return _source_files() | {
        "main.py": resource_path("functions", function.name, "main.py").read_bytes(),
        "requirements.txt": "".join(f"{pin}\n" for pin in requirements_of(function, GCP)).encode(),
    }


def _lambda_bundles(paths: Mapping[Function, Path], install: Install) -> dict[Function, Bundle]:
    python = install(f"Python {PYTHON_VERSION}", [f"python {PYTHON_VERSION}.*"]) / "bin" / "python"
    pins = {function: requirements_of(function, AWS) for function in paths}
    ours = _source_files()
    bundles = {}
    with tempfile.TemporaryDirectory(prefix="groundwell-bundle-") as scratch:
        # The functions share most of their files, which are installed and compiled once.
        site = Path(scratch, "site")
        wheels.install_wheels({pin for group in pins.values() for pin in group}, site)
        _write_files(site, ours)
        wheels.compile_bytecode(python, site)
        for function, path in paths.items():
            files = _read_files(site, [*ours, *wheels.files_of(pins[function], site)])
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
    bytecode = {wheels.bytecode_of(name) for name in wanted if name.endswith(".py")}
    wanted |= {name for name in bytecode if (folder / name).exists()}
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
