"""Finds the files that sit beside the package in a checkout and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource_path(*parts: str) -> Path:
    """A path below the repository's root, such as `resource_path("sql", "routines")`."""
    bundled = _PACKAGE / "_bundled"
    # An editable install may carry a stale copy, so the checkout's own files win.
    in_checkout = _PACKAGE.parent.name == "functions" and (_PACKAGE.parents[1] / "sql").is_dir()
    return (_PACKAGE.parents[1] if in_checkout else bundled).joinpath(*parts)
