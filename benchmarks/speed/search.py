"""The search measures. Groundwell is called through its public RPCs, as a signed-in user."""

from benchmarks.speed import contenders
from benchmarks.speed.contenders import EXACT, HYBRID, ORIGINAL, TEXTBOOK, VECTOR, by_sql
from benchmarks.speed.lab import open_lab
from benchmarks.speed.projects import project_named
from benchmarks.speed.race import OURS, nearest_chunks, questions, race, ranked_in_full
from benchmarks.speed.results import Options, Result, Target
from groundwell.admin import hnsw
from groundwell.admin.database import Connection

_QUESTIONS = 60

Figures = dict[str, dict[str, float]]


def hybrid(options: Options) -> Result:
    return _hybrid(options, words=12, times_faster=7)


def long_query(options: Options) -> Result:
    return _hybrid(options, words=150, times_faster=8)


def _hybrid(options: Options, words: int, times_faster: int) -> Result:
    with open_lab(options.cache) as lab:
        asked, theirs = questions(lab, words, _QUESTIONS), lab.as_owner(contenders.baselines(lab))
        main, project = lab.main(), project_named(theirs, "main")
        owner = lab.as_owner(main)
        figures = race(
            {
                OURS: by_sql(lab.as_user(main), HYBRID, project),
                "textbook hybrid": by_sql(theirs, TEXTBOOK, project),
            },
            asked,
            {OURS: ranked_in_full(owner, by_sql(owner, HYBRID, project), asked)},
        )
    targets = [_faster(figures, "textbook hybrid", times_faster, p) for p in ("p50", "p95")]
    targets.append(Target("recall@10", figures[OURS]["recall"], ">=", 0.95))
    return Result(f"Hybrid search, 50,000 chunks, {words} words", targets, figures)


def vector(options: Options) -> Result:
    with open_lab(options.cache) as lab:
        asked, theirs = questions(lab, 12, _QUESTIONS), lab.as_owner(contenders.baselines(lab))
        main, project = lab.main(), project_named(theirs, "main")
        with contenders.langchain(lab, project) as langchain:
            searches = {
                OURS: by_sql(lab.as_user(main), VECTOR, project),
                "exact vector scan": by_sql(theirs, EXACT, project),
                "langchain-postgres": langchain,
                "untrained IVFFlat": by_sql(theirs, ORIGINAL, project),
            }
            right = nearest_chunks(theirs, project, asked)
            figures = race(searches, asked, dict.fromkeys(searches, right))
    targets = [_faster(figures, other, 5) for other in ("exact vector scan", "langchain-postgres")]
    targets.append(Target("recall@10", figures[OURS]["recall"], ">=", 0.98))
    return Result("Vector search, 50,000 chunks", targets, figures)


def large_scope(options: Options) -> Result:
    def build(owner: Connection) -> None:
        hnsw.build(owner, "code", project_named(owner, "large"))

    with open_lab(options.cache) as lab:
        asked, searches, right = questions(lab, 12, _QUESTIONS), {}, {}
        for label, database, name in (
            ("50,000 chunks", lab.main(), "main"),
            ("500,000 chunks", lab.large(), "large"),
            ("500,000 chunks, db hnsw", lab.database("large_with_hnsw", lab.large, build), "large"),
        ):
            owner = lab.as_owner(database)
            project = project_named(owner, name)
            searches[label] = by_sql(lab.as_user(database), VECTOR, project)
            right[label] = nearest_chunks(owner, project, asked)
        figures = race(searches, asked, right)
    small, _, large = figures.values()
    targets = [
        Target("times the time", large["p50Ms"] / small["p50Ms"], "<=", 3),
        Target("recall@10", large["recall"], ">=", 0.95),
    ]
    return Result("Vector search, ten times the chunks", targets, figures)


def neighbours(options: Options) -> Result:
    with open_lab(options.cache) as lab:
        asked, searches, right = questions(lab, 12, _QUESTIONS), {}, {}
        for label, database in (("alone", lab.alone()), ("beside 100,000", lab.crowded())):
            owner = lab.as_owner(database)
            project = project_named(owner, "small")
            searches[label] = by_sql(lab.as_user(database), HYBRID, project)
            right[label] = ranked_in_full(owner, by_sql(owner, HYBRID, project), asked)
        figures = race(searches, asked, right)
    alone, crowded = figures.values()
    target = Target("times the time alone", crowded["p50Ms"] / alone["p50Ms"], "<=", 1.3)
    return Result("Hybrid search, 1,000 chunks", [target], figures)


def _faster(figures: Figures, other: str, times: int, percentile: str = "p50") -> Target:
    ratio = figures[other][f"{percentile}Ms"] / figures[OURS][f"{percentile}Ms"]
    return Target(f"times faster than {other} at {percentile}", ratio, ">=", times)
