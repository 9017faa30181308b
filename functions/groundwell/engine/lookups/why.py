"""Explains a document's rank in a search, or its absence."""

from dataclasses import replace

from pydantic.alias_generators import to_camel

from groundwell.api.code import DocumentRank, WhyReply, WhyRequest
from groundwell.api.search import Duplicate, Hit, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.naming import the_document, unavailable
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.search.question import check_search, prepare_question
from groundwell.engine.search.search import find_hits, plan_search
from groundwell.engine.store.lookups import Document, WhyLookUp, look_up_rank
from groundwell.engine.store.search import Question
from groundwell.engine.wording import lines, some_of
from groundwell.errors import NotFoundError
from groundwell.text.labels import counted, ordinal, paragraphs, verbatim

# If the document is not among the search's candidates, search again for this many hits.
_DEEPEST = 1000
_MOST_WORDS = 20


def why(caller: Caller, request: WhyRequest) -> WhyReply:
    shared = {name: getattr(request, name) for name in SearchRequest.model_fields}
    search = SearchRequest(**shared | {"path": request.path_filter})
    check_search(caller, search)
    wait_for_writes(caller, search, vectors=search.mode != "keyword")
    question, degraded = prepare_question(caller, search)
    asked = plan_search(caller, search, question)
    found = look_up_rank(caller.rpc, request, asked)
    if "ranks" in found.model_fields_set and not found.ranks and asked.count < _DEEPEST:
        found = look_up_rank(caller.rpc, request, replace(asked, count=_DEEPEST))
    found.freshness = freshness = found.freshness.degraded_by(degraded)
    try:
        document = the_document(found, request)
    except NotFoundError as absence:
        return WhyReply(text=str(absence), freshness=freshness, verdict="absent")
    if document.state != "indexed":
        text = " ".join(filter(None, unavailable(document)))
        return WhyReply(text=text, freshness=freshness, verdict=document.state)
    if found.failed_filters:
        return _filtered(found, document, question)
    if not found.ranks:
        return _unranked(found, document, question)
    # Run the search itself to find the hit's position, because it merges and drops chunks after
    # ranking.
    page = find_hits(caller, search, question)
    found.freshness = freshness.degraded_by(page.freshness.degraded)
    return _ranked(found, document, question, page.hits, request)


def _filtered(found: WhyLookUp, document: Document, question: Question) -> WhyReply:
    dated = f"it is dated {document.date:%Y-%m-%d %H:%M %Z}" if document.date else "it has no date"
    mismatch = "it does not match"
    facts = {
        "path": "its path does not match",
        "language": f"its language is {document.language or 'unknown'}",
        "entity_type": "it defines nothing of that kind",
        "source_type": f"its type is {verbatim(document.source_type or 'not set')}",
        "sources": f"it is in {document.source}",
        "where": "its row does not meet that condition",
        "date_from": dated,
        "date_to": dated,
    }
    fields = [to_camel("path_filter" if name == "path" else name) for name in found.failed_filters]
    reasons = (
        f"- {field} is {verbatim(str(question.filters[name]))}, but {facts.get(name, mismatch)}."
        for field, name in zip(fields, found.failed_filters, strict=True)
    )
    return WhyReply(
        text=lines([f"{verbatim(document.path)} is indexed, but filtered out:", *reasons]),
        freshness=found.freshness,
        verdict="filtered",
        filters=fields,
    )


def _unranked(found: WhyLookUp, document: Document, question: Question) -> WhyReply:
    no_match = question.words is not None and not _words(found, held=True)
    excluded = [each.word for each in found.words if each.role == "excluded" and each.is_held]
    verdict = f"is not among the first {_DEEPEST:,} passages"
    if no_match:
        verdict = "has no word that matches the query"
    elif excluded:
        verdict = f"has a word that the query leaves out: {some_of(excluded, _MOST_WORDS)}"
    elif any(each.role == "required" and not each.is_held for each in found.words):
        verdict = "lacks a word that the search requires"
    return WhyReply(
        text=lines(
            [f"{verbatim(document.path)} is indexed, but {verdict}.", *_evidence(found, question)]
        ),
        freshness=found.freshness,
        verdict="no_match" if no_match else "unranked",
        missing_words=_words(found, held=False),
    )


def _ranked(
    found: WhyLookUp, document: Document, question: Question, hits: list[Hit], request: WhyRequest
) -> WhyReply:
    *above, own = found.ranks
    noun = "files" if request.collection == "code" else "documents"
    hit, original = _places(document, request.span, hits)
    if hit:
        outcome = f"The search returns it as hit {hit}."
    elif original:
        outcome = (
            f"It is listed as a duplicate of hit {original}, {verbatim(hits[original - 1].path)},"
            " which holds the same words."
        )
    else:
        outcome = f"It is not among the hits that a limit of {request.limit} returns."
    if request.rerank:
        outcome = f"That is before reranking. {outcome}"
    passage = "The passage asked about" if request.span else "Its best passage"
    others = [f"{other.rank}. {_describe(other)}" for other in above]
    if unlisted := own.rank - 1 - len(above):
        others.append(f"And {unlisted:,} more.")
    text = paragraphs(
        lines(
            [
                f"{verbatim(document.path)} is ranked {ordinal(own.rank)} among {noun}. {outcome}",
                f"{passage}: {_describe(own)}",
                *_evidence(found, question),
            ]
        ),
        lines(["Outranked by:", *others]) if others else "",
    )
    return WhyReply(
        text=text,
        freshness=found.freshness,
        verdict="ranked",
        missing_words=_words(found, held=False),
        standing=own,
        outranked_by=above,
        hit=hit,
        duplicate_of=original,
    )


def _places(
    document: Document, span: tuple[int, int] | None, hits: list[Hit]
) -> tuple[int | None, int | None]:
    """The document's rank among the hits or, failing that, the rank of the hit that it repeats."""

    def is_own(row: Hit | Duplicate) -> bool:
        return (row.source, row.source_id) == (document.source, document.source_id)

    for place, hit in enumerate(hits, 1):
        # Match a span by its midpoint, since neighbouring hits overlap by a sentence or two.
        if is_own(hit) and (span is None or hit.start <= sum(span) // 2 < hit.end):
            return place, None
    repeated = (place for place, hit in enumerate(hits, 1) if any(map(is_own, hit.duplicates)))
    return None, next(repeated, None)


def _evidence(found: WhyLookUp, question: Question) -> list[str]:
    held, missing = _words(found, held=True), _words(found, held=False)
    vectors = ""
    if question.embedding is None:
        vectors = "No vectors took part, so only words could match."
    elif found.unembedded:
        vectors = f"It has {counted(found.unembedded, 'chunk')} with no vector yet."
    return [
        f"Words that it has: {some_of(held, _MOST_WORDS)}." if held else "",
        f"Words that it lacks: {some_of(missing, _MOST_WORDS)}." if missing else "",
        vectors,
    ]


def _words(found: WhyLookUp, *, held: bool) -> list[str]:
    return [each.word for each in found.words if each.role != "excluded" and each.is_held == held]


def _describe(ranked: DocumentRank) -> str:
    """Describe a ranked passage.

    Positive signals are shown as percentages, negative ones as amounts.
    """
    gained = sum(value for value in ranked.signals.values() if value > 0)
    shares = [
        f"{name} {value / gained:.0%}" if value > 0 else f"{name} {value:.2f}"
        for name, value in sorted(ranked.signals.items(), key=lambda signal: -signal[1])
        if value
    ]
    place = f"{verbatim(ranked.path)}:{ranked.start_line}-{ranked.end_line}"
    return f"{place}, score {ranked.score:.2f} ({', '.join(shares)})"
