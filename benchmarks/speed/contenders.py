"""Groundwell's searches and the baselines', each as a function from a question to chunk ids."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import projects
from benchmarks.speed.lab import Lab
from benchmarks.speed.space import DIMENSIONS
from groundwell.admin.database import Connection
from groundwell.local.postgres import OWNER

HITS = 10


@dataclass(frozen=True)
class Question:
    words: str
    vector: list[float]
    literal: str


Search = Callable[[Question], list[str]]

HYBRID = "select * from match_hybrid('code', %(project)s, %(words)s, %(vector)s, %(hits)s)"
VECTOR = "select * from match_code_chunks(%(vector)s, 0, %(hits)s, %(project)s)"
ORIGINAL = """
select id, chunk_content from original.code_embeddings
where project_id = %(project)s and 1 - (embedding <=> %(vector)s) > 0
order by embedding <=> %(vector)s limit %(hits)s
"""
EXACT = """
select id, content from textbook.chunks
where project_id = %(project)s order by embedding <=> %(vector)s limit %(hits)s
"""
TEXTBOOK = """
with keyword as (
  select id, row_number() over (order by score desc) as place from (
    select id, ts_rank(words, query) as score
    from textbook.chunks,
      cast(replace(plainto_tsquery('english', %(words)s)::text, '&', '|') as tsquery) query
    where project_id = %(project)s and words @@ query order by 2 desc limit 50) best
),
semantic as (
  select id, row_number() over (order by distance) as place from (
    select id, embedding <=> %(vector)s as distance from textbook.chunks
    where project_id = %(project)s order by 2 limit 50) best
)
select id, content
from keyword k full join semantic s using (id) join textbook.chunks using (id)
order by coalesce(1.0 / (60 + k.place), 0) + coalesce(1.0 / (60 + s.place), 0) desc limit %(hits)s
"""


def by_sql(connection: Connection, query: str, project: str) -> Search:
    def search(question: Question) -> list[str]:
        given = {"project": project, "words": question.words, "vector": question.literal}
        cursor = connection.execute(query, given | {"hits": HITS})
        place = [column.name for column in cursor.description or ()].index("id")
        return [str(row[place]) for row in cursor]

    return search


def baselines(lab: Lab) -> str:
    """The name of the database that holds the baselines' tables."""
    script = Path(__file__).with_name("baselines.sql").read_bytes()
    return lab.database("baselines", lab.main, lambda connection: connection.execute(script))


@contextmanager
def langchain(lab: Lab, project: str) -> Iterator[Search]:
    """PGVectorStore as it comes, with the project as a column to filter on."""
    from langchain_core.embeddings import FakeEmbeddings
    from langchain_postgres import Column, PGEngine, PGVectorStore

    database = baselines(lab)
    url = lab.cluster.url(OWNER, database).replace("postgresql:", "postgresql+psycopg:")
    engine, connection = PGEngine.from_connection_string(url), lab.as_owner(database)
    if not projects.value_of(connection, "select to_regclass('public.langchain') is not null"):
        engine.init_vectorstore_table(
            "draft",
            DIMENSIONS,
            metadata_columns=[Column("project_id", "uuid")],
            overwrite_existing=True,
        )
        connection.execute(
            """insert into draft (langchain_id, content, embedding, project_id)
            select id, content, embedding, project_id from textbook.chunks;
            alter table draft rename to langchain"""
        )
        connection.execute("vacuum analyze langchain")
    # Questions come with their vectors, so the store's own embedder is never called.
    store = PGVectorStore.create_sync(
        engine, FakeEmbeddings(size=DIMENSIONS), "langchain", metadata_columns=["project_id"]
    )

    def search(question: Question) -> list[str]:
        found = store.similarity_search_by_vector(question.vector, HITS, {"project_id": project})
        return [str(document.id) for document in found]

    try:
        yield search
    finally:
        asyncio.run(engine.close())
