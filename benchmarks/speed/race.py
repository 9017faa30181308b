"""Times contenders in turn, question by question, and finds the answers they are held to."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.speed import projects
from benchmarks.speed.contenders import HITS, Question, Search
from benchmarks.speed.lab import Lab
from benchmarks.speed.space import embed
from benchmarks.turns import take_turns
from groundwell.admin.database import Connection
from groundwell.engine.store.rpc import vector_literal

OURS = "Groundwell"

Answers = Sequence[Sequence[str]]


def questions(lab: Lab, words: int, count: int) -> list[Question]:
    texts = lab.corpus.questions(words, count)
    vectors = lab.space.project(embed(texts, lab.cache)).tolist()
    return [Question(t, v, vector_literal(v)) for t, v in zip(texts, vectors, strict=True)]


def race(
    contenders: Mapping[str, Search], asked: Sequence[Question], right: Mapping[str, Answers]
) -> dict[str, dict[str, float]]:
    """Each contender's times, and its recall if `right` has answers for it."""
    return {
        name: run.percentiles()
        | ({"recall": recall(run.found, right[name])} if name in right else {})
        for name, run in take_turns(contenders, asked).items()
    }


def ratio(figures: Mapping[str, Mapping[str, float]], this: str, that: str) -> float:
    """The ratio of two contenders' median times."""
    return figures[this]["p50Ms"] / figures[that]["p50Ms"]


def recall(found: Answers, right: Answers) -> float:
    shared = sum(len(set(a) & set(b)) for a, b in zip(found, right, strict=True))
    return round(shared / sum(map(len, right)), 3)


def nearest_chunks(connection: Connection, project: str, asked: Sequence[Question]) -> Answers:
    """The exact nearest chunks, by brute force over the stored vectors outside the database."""
    wanted = np.array([question.vector for question in asked], dtype=np.float32)
    ids, scores = [], []
    with connection.cursor().copy(
        """copy (
          select groundwell.chunk_id(watch_id, source_key, ordinal)::text, embedding
          from groundwell.chunks c join groundwell.vectors using (scope_id, text_hash)
          join (select id, watch_id, source_key from groundwell.documents) d on d.id = c.document_id
          where scope_id = %s
        ) to stdout (format binary)""",
        [projects.scope_of(connection, project)],
    ) as copy:
        rows = copy.rows()
        while batch := list(itertools.islice(rows, 10_000)):
            ids += [bytes(row[0]).decode() for row in batch]
            # Skip each vector's 4-byte header, which holds its width and an unused field.
            stored = np.array([np.frombuffer(row[1], ">f2", offset=4) for row in batch], np.float32)
            scores.append(stored @ wanted.T)
    best = np.argpartition(-np.concatenate(scores), HITS, axis=0)[:HITS]
    return [[ids[place] for place in places] for places in best.T]


def ranked_in_full(connection: Connection, search: Search, asked: Sequence[Question]) -> Answers:
    """What a search on the owner's connection answers when both retrievers scan every chunk."""
    with connection.transaction(force_rollback=True):
        connection.execute(
            """create or replace function groundwell.keyword_candidates(
              p_scope_ids integer[], p_query groundwell.query, p_limit integer,
              p_exact_count integer
            ) returns groundwell.retrieved return groundwell.keyword_scan(
              array(select id from groundwell.documents where scope_id = any(p_scope_ids)),
              p_query, p_limit);
            create or replace function groundwell.vector_candidates(
              p_scope_ids integer[], p_question groundwell.question, p_limit integer
            ) returns groundwell.retrieved return groundwell.vector_scan(
              array(select id from groundwell.documents where scope_id = any(p_scope_ids)
                and (p_question).embedding is not null), p_question, p_limit)"""
        )
        return list(map(search, asked))
