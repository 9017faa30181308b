"""Explains why a file on disk has no row."""

import os
from pathlib import Path, PurePosixPath

from groundwell.cli.mirror import git
from groundwell.cli.mirror.content import read_code
from groundwell.cli.mirror.files import scan_folder
from groundwell.errors import SkippedDocumentError
from groundwell.settings import Settings


def why_left_out(folder: Path, path: str, settings: Settings) -> str | None:
    """Says that `index` ignores or skips `path`, and why; None if it does neither."""
    found = scan_folder(folder, settings.home)
    if file := found.files.get(path):
        try:
            read_code(file, settings)
        except SkippedDocumentError as error:
            return f"{path} is skipped: {error.message}"
        return None
    parents = PurePosixPath(path).parents
    if reason := found.skipped.get(path):
        return f"{path} is skipped: {reason}"
    for parent in parents:
        if reason := found.skipped.get(f"{parent}/") or found.skipped.get(str(parent)):
            return f"{path} is skipped along with {parent}: {reason}"
    if not os.path.lexists(folder / path):
        return None
    # A nested repository has rules of its own.
    root = next((parent for parent in parents if (folder / parent / ".git").exists()), Path())
    rule = git.ignoring_rule(folder / root, os.path.relpath(path, root))
    return f"{path} is ignored by git ({rule})" if rule else None
