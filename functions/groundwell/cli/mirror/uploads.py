"""Mirrors documents into `compass_uploads`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwell.admin.database import Connection, exclusive
from groundwell.cli.mirror import git
from groundwell.cli.mirror.changes import Changes, OnProgress, batches, digest
from groundwell.cli.mirror.content import read_upload
from groundwell.cli.mirror.files import File, FileSet, readable_folder, scan_folder, storable
from groundwell.cli.mirror.left_out import note_left_out
from groundwell.errors import InvalidRequestError, NotFoundError, SkippedDocumentError
from groundwell.settings import Settings

DEFAULT_SOURCE_TYPE = "upload"


@dataclass(frozen=True)
class Documents:
    found: FileSet
    folders: list[Path]
    given: list[str]
    """The real paths of the files and folders that were named."""


def find_documents(paths: Sequence[Path], home: Path) -> Documents:
    """A named file goes by its name, and a folder's file by its path below that folder."""
    documents = Documents(FileSet(), [], [os.path.realpath(path) for path in paths])
    for given in paths:
        if given.is_dir():
            documents.folders.append(folder := readable_folder(given))
            found = _in_folder(folder, home)
        else:
            found = _named_file(given)
        documents.found.skipped |= found.skipped
        for path, file in found.files.items():
            first = documents.found.files.setdefault(path, file)
            if first.location != file.location:
                raise InvalidRequestError(
                    f"{first.location} and {file.location} would both be stored as {path}.",
                    "Give the folder that holds them both, or rename one.",
                )
    for path in documents.found.files:
        documents.found.skipped.pop(path, None)
    return documents


def _in_folder(folder: Path, home: Path) -> FileSet:
    """Ignored files are listed, since a repository often ignores the very documents, as `*.pdf`."""
    found = scan_folder(folder, home)
    # A folder that a rule hides whole is read all the same, as it was asked for.
    read = {*found.files, *(f"{path.partition('/')[0]}/" for path in found.files)}
    for name in map(storable, git.ignored_names(folder)):
        if name not in read:
            found.skipped.setdefault(name, "ignored by git; name it directly to store it")
    return found


def _named_file(given: Path) -> FileSet:
    found = FileSet()
    # A link that is named directly was chosen by the user, so it is followed.
    location = os.path.realpath(given)
    try:
        found.add(given.name, location, os.lstat(location), folder=None)
    except OSError as error:
        raise NotFoundError(f"Cannot read {given}: {error.strerror}.", "Check the path.") from None
    return found


class UploadMirror:
    """Adds and updates documents. It removes only those that have left a folder given again."""

    def __init__(
        self, contract_id: str, source_type: str | None, settings: Settings, machine: str
    ) -> None:
        """With no `source_type`, a document that is already stored keeps its own."""
        self._contract_id = contract_id
        self._source_type = source_type
        self._settings = settings
        self._machine = machine

    def sync(
        self, database: Connection, documents: Documents, on_progress: OnProgress | None = None
    ) -> Changes:
        changes = Changes(skipped=dict(documents.found.skipped))
        for batch in batches(documents.found.files, on_progress):
            with exclusive(database, self._contract_id):
                for path, file in batch.items():
                    self._write(database, path, file, changes)
        kept = [path for path in documents.found.files if path not in changes.skipped]
        changes.removed = self._remove_departed(database, documents.folders, kept)
        self._note_left_out(database, documents, changes)
        return changes

    def _note_left_out(self, database: Connection, documents: Documents, changes: Changes) -> None:
        # A file that is skipped here may have been stored from elsewhere, or by being named.
        paths = "select path from public.compass_uploads where contract_id = %s"
        stored = {path for (path,) in database.execute(paths, [self._contract_id])}
        skipped = {path: why for path, why in changes.skipped.items() if path not in stored}
        origin = os.pathsep.join([self._machine, *map(storable, sorted(documents.given))])
        note_left_out(
            database, "knowledge", self._contract_id, skipped, stored=stored, origin=origin
        )

    def _write(self, database: Connection, path: str, file: File, changes: Changes) -> None:
        try:
            content = read_upload(file, self._settings)
        except SkippedDocumentError as error:
            changes.skipped[path] = error.message
            return
        stored = database.execute(
            "select sha256(content), source_type from public.compass_uploads"
            " where contract_id = %s and path = %s",
            [self._contract_id, path],
        ).fetchone()
        source_type = self._source_type or (stored[1] if stored else DEFAULT_SOURCE_TYPE)
        if stored != (digest(content), source_type):
            database.execute(
                "insert into public.compass_uploads (contract_id, path, source_type, content)"
                " values (%s, %s, %s, %b) on conflict (contract_id, path)"
                " do update set source_type = excluded.source_type, content = excluded.content",
                [self._contract_id, path, source_type, content],
            )
            changes.added += stored is None
            changes.updated += stored is not None
        self._note_origin(database, path, storable(str(file.folder or file.location)))

    def _note_origin(self, database: Connection, path: str, origin: str) -> None:
        database.execute(
            "merge into groundwell.mirrored_uploads as noted"
            " using (values (%s, %s, %s, %s)) as seen (contract_id, path, machine, origin)"
            " on (noted.contract_id, noted.path) = (seen.contract_id, seen.path)"
            " when matched and (noted.machine, noted.origin) <> (seen.machine, seen.origin)"
            "   then update set machine = seen.machine, origin = seen.origin"
            " when not matched then insert (contract_id, path, machine, origin)"
            "   values (seen.contract_id, seen.path, seen.machine, seen.origin)",
            [self._contract_id, path, self._machine, origin],
        )

    def _remove_departed(self, database: Connection, folders: list[Path], kept: list[str]) -> int:
        origins = [storable(str(folder)) for folder in folders]
        with exclusive(database, self._contract_id):
            departed = database.execute(
                "delete from groundwell.mirrored_uploads where contract_id = %s and machine = %s"
                " and origin = any(%s) and path <> all(%s) returning path",
                [self._contract_id, self._machine, origins, kept],
            ).fetchall()
            if not departed:
                return 0
            return database.execute(
                "delete from public.compass_uploads where contract_id = %s and path = any(%s)",
                [self._contract_id, [path for (path,) in departed]],
            ).rowcount
