"""Bytes on disk for each chunk, with every table, index and page's slack."""

from benchmarks.speed import contenders
from benchmarks.speed.lab import open_lab
from benchmarks.speed.projects import value_of
from benchmarks.speed.results import Options, Result, Target

_TABLES = """
select relname, pg_total_relation_size(oid) from pg_class
where relnamespace = 'groundwell'::regnamespace and relkind = 'r' order by 2 desc
"""
_TEXT = "select sum(pg_column_size(content)) from groundwell.chunk_texts"
_ORIGINAL = """
select pg_total_relation_size('original.code_embeddings'), sum(pg_column_size(chunk_content)),
  count(*)
from original.code_embeddings
"""


def index_bytes(options: Options) -> Result:
    with open_lab(options.cache) as lab:
        connection = lab.as_owner(contenders.baselines(lab))
        tables: dict[str, int] = dict(connection.execute(_TABLES).fetchall())
        chunks = value_of(connection, "select count(*) from groundwell.chunks")
        ours = _per_chunk(sum(tables.values()), value_of(connection, _TEXT), chunks)
        original = _per_chunk(*connection.execute(_ORIGINAL).fetchall()[0])
    by_table = {
        f"{name}Bytes": size // chunks for name, size in tables.items() if size > 9 * chunks
    }
    ratio = ours["textAsideBytes"] / original["textAsideBytes"]
    return Result(
        "Index bytes per chunk, 768 dimensions",
        [Target("times a plain vector table's, text aside", ratio, "<=", 0.45)],
        {"Groundwell": ours, "one vector a row": original, "Groundwell by table": by_table},
    )


def _per_chunk(total: int, text: int, chunks: int) -> dict[str, float]:
    return {"textAsideBytes": (total - text) // chunks, "withTextBytes": total // chunks}
