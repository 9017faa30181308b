"""Hybrid search on many small rows, against pgvector's HNSW index with no policy."""

from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.race import OURS, race, ranked_in_full, ratio
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.rows import ROWS, hybrid_questions, search_rows, ticket_vectors
from benchmarks.speed.space import DIMENSIONS, Space
from benchmarks.speed.tickets import TEAM
from groundwell.admin import hnsw

_BASELINE = "HNSW and ts_rank"
_WITH_HNSW = f"{OURS}, db hnsw"
_CANDIDATES = 50
_CREATE_BASELINE = f"""
create table hybrid as
select t.id, t.words, v.embedding::extensions.halfvec({DIMENSIONS})
from full_text t
join groundwell.documents d on d.source_key = t.id::text
join groundwell.chunks c on c.document_id = d.id and c.ordinal = 0
join groundwell.vectors v on v.scope_id = c.scope_id and v.text_hash = c.text_hash;
create index on hybrid using gin (words);
set maintenance_work_mem = '3GB';
create index hybrid_hnsw on hybrid using hnsw (embedding extensions.halfvec_cosine_ops)"""
_HYBRID = f"""
with keyword as (
  select id, row_number() over (order by score desc, id) as place from (
    select id, ts_rank(words, query) as score
    from hybrid,
      cast(replace(plainto_tsquery('english', %(words)s)::text, '&', '|') as tsquery) query
    where words @@ query order by 2 desc, 1 limit {_CANDIDATES}) best
),
semantic as (
  select id, row_number() over (order by distance) as place from (
    select id, embedding <=> %(vector)s as distance from hybrid order by 2 limit {_CANDIDATES}) best
)
select id from keyword k full join semantic s using (id)
order by coalesce(1.0 / (60 + k.place), 0) + coalesce(1.0 / (60 + s.place), 0) desc, id
limit %(hits)s
"""


def hybrid(options: Options) -> Result:
    return _against_hnsw(options, ROWS)


def million(options: Options) -> Result:
    return _against_hnsw(options, 10 * ROWS)


def _against_hnsw(options: Options, rows: int) -> Result:
    """Each one's recall is against its own ranking with every vector scanned."""
    with open_lab(options.cache) as lab:
        space, asked = hybrid_questions(lab)
        # Build both copies before connecting, because a database in use cannot be copied.
        with_hnsw = _with_hnsw(lab, rows, space)
        theirs = lab.as_owner(_baseline(lab, rows, space))
        # Set ef_search to the number of candidates, since an HNSW scan gives no more rows than
        # that.
        theirs.execute(f"set search_path = public, extensions; set hnsw.ef_search = {_CANDIDATES}")
        database = ticket_vectors(lab, rows, space)
        owner = lab.as_owner(database)
        searches = {
            OURS: search_rows(lab.as_user(database), hybrid=True),
            _WITH_HNSW: search_rows(lab.as_user(with_hnsw), hybrid=True),
            _BASELINE: search_rows(theirs, _HYBRID, hybrid=True),
        }
        exact = ranked_in_full(owner, search_rows(owner, hybrid=True), asked)
        right = {OURS: exact, _WITH_HNSW: exact}
        with theirs.transaction(force_rollback=True):
            theirs.execute("drop index hybrid_hnsw")
            right[_BASELINE] = list(map(searches[_BASELINE], asked))
        # Run every search once, to bring the pages that it reads into the buffers. A million rows'
        # tables do not fit there whole.
        for search in searches.values():
            list(map(search, asked))
        figures = race(searches, asked, right)
    targets = [
        Target("times faster", ratio(figures, _BASELINE, OURS), ">=", 1),
        Target("recall@10", figures[OURS]["recall"], ">=", 0.95),
    ]
    return Result(f"Hybrid search, {rows:,} rows", targets, figures)


def _with_hnsw(lab: Lab, rows: int, space: Space) -> str:
    return lab.database(
        f"tickets_{rows}_with_hnsw",
        lambda: ticket_vectors(lab, rows, space),
        lambda connection: hnsw.build(connection, "knowledge", TEAM),
    )


def _baseline(lab: Lab, rows: int, space: Space) -> str:
    return lab.database(
        f"tickets_{rows}_hnsw",
        lambda: ticket_vectors(lab, rows, space),
        lambda connection: connection.execute(_CREATE_BASELINE),
    )
