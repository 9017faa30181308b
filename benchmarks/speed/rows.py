"""Searching many small rows. Groundwell is called as a signed-in member, through its RPCs."""

import json
from collections.abc import Mapping
from typing import Any

from benchmarks.speed import projects
from benchmarks.speed.contenders import HITS, Question, Search
from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.race import OURS, race, ranked_in_full, ratio
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.space import Space, embed
from benchmarks.speed.tickets import TEAM, Prose, ticket_database
from groundwell.admin.database import Connection
from groundwell.api.context import ContextRequest
from groundwell.engine.assembly.context import assemble
from groundwell.engine.caller import Caller
from groundwell.engine.store.rpc import vector_literal
from groundwell.settings import Settings

ROWS = 100_000

_QUESTIONS = 60
_MATCH = """select source_id from match_hybrid(
  'knowledge', %(scope)s, %(words)s, %(vector)s, %(hits)s, %(filters)s)"""
_FULL_TEXT = """
select id from full_text,
  cast(replace(plainto_tsquery('english', %(words)s)::text, '&', '|') as tsquery) query
where words @@ query order by ts_rank(words, query) desc limit %(hits)s
"""
_RECIPE = """select groundwell.define_recipe(name => 'topics', description => 'Four topics.',
  topics => (select jsonb_agg(jsonb_build_object('name', 'topic-' || place, 'query', query))
    from unnest(%s::text[]) with ordinality t (query, place)))"""
_MEMBERSHIP = "team in (select m.team from members m where m.member = (select auth.uid()))"


def keyword(options: Options) -> Result:
    return _against_full_text(options, ROWS, times_faster=2.5)


def million(options: Options) -> Result:
    return _against_full_text(options, 10 * ROWS, times_faster=8)


def _against_full_text(options: Options, rows: int, times_faster: float) -> Result:
    with open_lab(options.cache) as lab:
        database, asked = ticket_database(lab, rows), keyword_questions(lab)
        owner = lab.as_owner(database)
        searches = {
            OURS: search_rows(lab.as_user(database)),
            "ts_rank": search_rows(owner, _FULL_TEXT),
        }
        right = ranked_in_full(owner, search_rows(owner), asked)
        figures = race(searches, asked, {OURS: right})
    targets = [
        Target("times faster", ratio(figures, "ts_rank", OURS), ">=", times_faster),
        Target("recall@10", figures[OURS]["recall"], ">=", 0.95),
    ]
    return Result(f"Keyword search, {rows:,} rows", targets, figures)


def growth(options: Options) -> Result:
    with open_lab(options.cache) as lab:
        space, asked = hybrid_questions(lab)
        searches: dict[str, Search] = {}
        for rows in (ROWS // 10, ROWS):
            # Build the copy with vectors before connecting, because a database in use cannot be
            # copied.
            with_vectors = lab.as_user(ticket_vectors(lab, rows, space))
            user = lab.as_user(ticket_database(lab, rows))
            lab.as_owner(ticket_database(lab, rows)).execute(
                _RECIPE, [[q.words for q in asked[:4]]]
            )
            searches |= {
                f"keyword {rows:,}": search_rows(user),
                f"hybrid {rows:,}": search_rows(with_vectors, hybrid=True),
                f"recipe {rows:,}": _recipe(user),
                f"status {rows:,}": search_rows(
                    user, "select index_status('knowledge', %(scope)s)"
                ),
            }
        figures = race(searches, asked, {})
    targets = [
        Target(name, ratio(figures, f"{name} {ROWS:,}", f"{name} {ROWS // 10:,}"), "<=", most)
        for name, most in {"keyword": 2, "hybrid": 3, "recipe": 3, "status": 3}.items()
    ]
    return Result("The time for ten times the rows", targets, figures)


def policies(options: Options) -> Result:
    conditions = {
        "subquery": _MEMBERSHIP,
        "definer helper": "is_member(team)",
        "sees 1%": f"{_MEMBERSHIP} and lot < 0.01",
        "sees 0.01%": f"{_MEMBERSHIP} and lot < 0.0001",
    }
    figures: dict[str, dict[str, float]] = {}
    with open_lab(options.cache) as lab:
        database, asked = ticket_database(lab, ROWS), keyword_questions(lab)
        owner, user = lab.as_owner(database), lab.as_user(database)
        count = search_rows(user, "select count(*) from tickets where team = %(scope)s")
        try:
            for name, condition in conditions.items():
                owner.execute(f"alter policy membership on tickets using ({condition})".encode())
                searches = {name: search_rows(user)}
                if name.startswith("sees"):
                    searches[f"{name}, count(*)"] = count
                figures |= race(searches, asked, {})
        finally:
            owner.execute(f"alter policy membership on tickets using ({_MEMBERSHIP})".encode())
    targets = [Target("helper / subquery", ratio(figures, "definer helper", "subquery"), "<=", 1.3)]
    for name in ("sees 1%", "sees 0.01%"):
        allowed = figures[f"{name}, count(*)"]["p50Ms"] + 2 * figures["subquery"]["p50Ms"]
        label = f"{name}, against count(*) and two searches"
        targets.append(Target(label, figures[name]["p50Ms"] / allowed, "<=", 1))
    return Result(f"Keyword search under four policies, {ROWS:,} rows", targets, figures)


def choices(options: Options) -> Result:
    with open_lab(options.cache) as lab:
        user = lab.as_user(ticket_database(lab, ROWS))
        searches = {
            "plain": search_rows(user),
            "where, half pass": search_rows(user, filters={"where": {"lot": {"lt": 0.5}}}),
            "prefix": _unfinished(search_rows(user, filters={"prefix": True})),
            "20 scopes": search_rows(lab.as_user(ticket_database(lab, ROWS, teams=20)), scope=None),
        }
        figures = race(searches, keyword_questions(lab), {})
    targets = [
        Target(f"{name} / plain", ratio(figures, name, "plain"), "<=", most)
        for name, most in {"where, half pass": 1.5, "prefix": 2, "20 scopes": 3}.items()
    ]
    return Result(f"Filters, prefixes and scopes, {ROWS:,} rows", targets, figures)


def keyword_questions(lab: Lab) -> list[Question]:
    return [Question(t, [], "") for t in Prose.of(lab.corpus, lab.cache).questions(_QUESTIONS)]


def hybrid_questions(lab: Lab) -> tuple[Space, list[Question]]:
    """The space of the rows' vectors, and the questions with their vectors in it."""
    prose = Prose.of(lab.corpus, lab.cache)
    space = Space(embed(list(prose.rows(1000)), lab.cache))
    texts = prose.questions(_QUESTIONS)
    vectors = space.project(embed(texts, lab.cache)).tolist()
    return space, [Question(t, v, vector_literal(v)) for t, v in zip(texts, vectors, strict=True)]


def search_rows(
    connection: Connection,
    query: str = _MATCH,
    scope: str | None = TEAM,
    filters: Mapping[str, Any] | None = None,
    hybrid: bool = False,
    hits: int = HITS,
) -> Search:
    def search(question: Question) -> list[str]:
        given = {"scope": scope, "words": question.words, "filters": json.dumps(filters or {})}
        vector = question.literal if hybrid else None
        rows = connection.execute(query.encode(), given | {"vector": vector, "hits": hits})
        return [str(row[0]) for row in rows]

    return search


def _unfinished(search: Search) -> Search:
    """Only three letters of the last word have been typed."""

    def typed(question: Question) -> list[str]:
        start, _, last = question.words.rpartition(" ")
        return search(Question(f"{start} {last[:3]}", [], ""))

    return typed


def _recipe(user: Connection) -> Search:
    caller = Caller(projects.DirectRpc(user), Settings())
    request = ContextRequest(contract_id=TEAM, recipe="topics")
    return lambda _: [str(assemble(caller, request).freshness.fresh)]


def ticket_vectors(lab: Lab, rows: int, space: Space) -> str:
    def fill(connection: Connection) -> None:
        connection.execute("select groundwell.set_model('knowledge', %s)", [projects.MODEL])
        projects.store_vectors(connection, TEAM, space.copies)

    return lab.database(f"tickets_{rows}_vectors", lambda: ticket_database(lab, rows), fill)
