"""Scopes that are large enough for an HNSW index."""

import shlex
from collections.abc import Iterator

from groundwell.admin.database import Connection
from groundwell.admin.doctor.findings import Finding, passed, warning
from groundwell.admin.hnsw import SUGGESTED_CHUNKS

_WITHOUT_HNSW = """
select s.collection, s.scope_key, s.chunk_count
from groundwell.scopes s join groundwell.collections c on c.name = s.collection
where s.chunk_count >= %s and exists (
  select from unnest(array[c.model_id, c.next_model_id]) model_id
  where model_id is not null and not groundwell.has_hnsw(s.id, model_id))
order by s.chunk_count desc
"""


def check_large_scopes(database: Connection) -> Iterator[Finding]:
    large = database.execute(_WITHOUT_HNSW, [SUGGESTED_CHUNKS]).fetchall()
    for collection, key, chunks in large:
        noun = "project" if collection == "code" else "contract"
        subject = f"The {noun} {key!r} has" if key else "The tables without a scope column have"
        option = f"--{noun} {shlex.quote(key)}" if key else f"--unscoped {collection}"
        yield warning(
            "large scopes",
            f"{subject} {chunks:,} chunks, and vector search scans them all.",
            f"Run `groundwell db hnsw {option}`.",
        )
    if not large:
        yield passed("large scopes", "None needs an HNSW index that it lacks.")
