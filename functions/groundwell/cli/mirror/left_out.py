"""Notes in the database which files got no row, so that every interface can give the reason."""

from collections.abc import Collection as Paths
from collections.abc import Mapping

from groundwell.admin.database import Connection, exclusive
from groundwell.api.base import Collection

_IGNORED = "ignored by git"


def note_left_out(
    database: Connection,
    collection: Collection,
    scope_key: str,
    skipped: Mapping[str, str],
    *,
    ignored: Paths[str] = (),
    stored: Paths[str] = (),
    origin: str = "",
) -> None:
    """Replaces the notes from `origin`, and any about these paths. It writes only differences."""
    wanted = {(path, _IGNORED, True) for path in ignored if path not in skipped}
    wanted |= {(path, reason, False) for path, reason in skipped.items()}
    with exclusive(database, scope_key):
        rows = database.execute(
            "select id, origin, path, reason, is_ignored from groundwell.left_out_files"
            " where collection = %s and scope_key = %s",
            [collection, scope_key],
        )
        noted = {
            (path, reason, is_ignored): key
            for key, source, path, reason, is_ignored in rows
            if source == origin or path in skipped or path in stored
        }
        if outdated := [key for note, key in noted.items() if note not in wanted]:
            database.execute("delete from groundwell.left_out_files where id = any(%s)", [outdated])
        if new := wanted - noted.keys():
            database.execute(
                "insert into groundwell.left_out_files"
                " (collection, scope_key, origin, path, reason, is_ignored)"
                " select %s, %s, %s, * from unnest(%s::text[], %s::text[], %s::boolean[])",
                [collection, scope_key, origin, *map(list, zip(*new, strict=True))],
            )
