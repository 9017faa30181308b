"""Scopes that are large enough for an HNSW index. `doctor`, `status` and `serve` warn of them."""

import shlex
from collections.abc import Iterator

from groundwell.admin.database import Connection
from groundwell.admin.doctor.findings import Finding, passed, warning
from groundwell.admin.hnsw import SUGGESTED_CHUNKS


def check_large_scopes(database: Connection) -> Iterator[Finding]:
    [(large,)] = database.execute("select groundwell.scopes_without_hnsw(%s)", [SUGGESTED_CHUNKS])
    yield from (large_scope_warning(*scope) for scope in large)
    if not large:
        yield passed("large scopes", "None needs an HNSW index that it lacks.")


def large_scope_warning(collection: str, key: str, chunks: int) -> Finding:
    noun = "project" if collection == "code" else "contract"
    subject = f"The {noun} {key!r} has" if key else "The tables without a scope column have"
    option = f"--{noun} {shlex.quote(key)}" if key else f"--unscoped {collection}"
    return warning(
        "large scopes",
        f"{subject} {chunks:,} chunks. Vector search scans them all, which is slow.",
        f"Run `groundwell db hnsw {option}`.",
    )
