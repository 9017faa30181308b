"""Mirrors a folder into `project_files`."""

import time
from dataclasses import dataclass
from pathlib import Path

from groundwell.admin.database import Connection, exclusive
from groundwell.cli.mirror import git
from groundwell.cli.mirror.changes import Changes, OnProgress, batches, digest
from groundwell.cli.mirror.content import read_code
from groundwell.cli.mirror.files import File, Signature, scan_folder, storable
from groundwell.cli.mirror.left_out import note_left_out
from groundwell.errors import SkippedDocumentError
from groundwell.settings import Settings

# A file can change twice within one tick of a coarse clock and keep its signature.
_CLOCK_TICK_NS = 2_000_000_000


@dataclass(frozen=True)
class _Compared:
    """A file and its row, as they were when they last agreed."""

    signature: Signature
    row_version: str | None
    skip_reason: str | None


class ProjectMirror:
    """Keep one for repeated runs: it reads again only where the file or its row has changed."""

    def __init__(self, folder: Path, project_id: str, settings: Settings) -> None:
        self._folder = folder
        self._project_id = project_id
        self._settings = settings
        self._compared: dict[str, _Compared] = {}

    def sync(self, database: Connection, on_progress: OnProgress | None = None) -> Changes:
        settled_before = time.time_ns() - _CLOCK_TICK_NS
        # Under the lock, so that a file that another editor has just mirrored is in the scan.
        with exclusive(database, self._project_id):
            found = scan_folder(self._folder, self._settings.home)
            versions = self._row_versions(database)
            changes = Changes(skipped=found.skipped)
            self._remove(database, sorted(versions.keys() - found.files.keys()), changes)

        suspects = {}
        for path, file in found.files.items():
            last, version = self._compared.get(path), versions.get(path)
            if not last or last.signature != file.signature or last.row_version != version:
                suspects[path] = file
            elif last.skip_reason:
                changes.skipped[path] = last.skip_reason

        for batch in batches(suspects, on_progress):
            with exclusive(database, self._project_id):
                self._write(database, batch, changes)
                versions = self._row_versions(database, list(batch))
            self._compared |= {
                path: _Compared(file.signature, versions.get(path), changes.skipped.get(path))
                for path, file in batch.items()
                if file.signature.changed_ns < settled_before
            }
        ignored = [storable(name) for name in git.ignored_names(self._folder)]
        note_left_out(database, "code", self._project_id, changes.skipped, ignored=ignored)
        return changes

    def _write(self, database: Connection, batch: dict[str, File], changes: Changes) -> None:
        stored: dict[str, bytes] = dict(
            database.execute(
                "select path, sha256(convert_to(content, 'UTF8')) from public.project_files"
                " where project_id = %s and path = any(%s)",
                [self._project_id, list(batch)],
            ).fetchall()
        )
        texts = {}
        for path, file in batch.items():
            try:
                text = read_code(file, self._settings)
            except SkippedDocumentError as error:
                changes.skipped[path] = error.message
                continue
            if stored.get(path) != digest(text.encode()):
                texts[path] = text
        self._remove(database, [path for path in stored if path in changes.skipped], changes)
        if texts:
            database.execute(
                "insert into public.project_files (project_id, path, content)"
                " select %s, * from unnest(%b::text[], %b::text[])"
                " on conflict (project_id, path) do update set content = excluded.content",
                [self._project_id, list(texts), list(texts.values())],
            )
        changes.added += len(texts.keys() - stored.keys())
        changes.updated += len(texts.keys() & stored.keys())

    def _remove(self, database: Connection, paths: list[str], changes: Changes) -> None:
        if paths:
            changes.removed += database.execute(
                "delete from public.project_files where project_id = %s and path = any(%s)",
                [self._project_id, paths],
            ).rowcount

    def _row_versions(self, database: Connection, paths: list[str] | None = None) -> dict[str, str]:
        rows = database.execute(
            "select path, xmin::text from public.project_files where project_id = %(project)s"
            " and (%(paths)s::text[] is null or path = any(%(paths)s::text[]))",
            {"project": self._project_id, "paths": paths},
        )
        return dict(rows.fetchall())
