"""Builds the errors for a request that names no document, several, or one that is not indexed."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate

from groundwell.api.base import Freshness
from groundwell.api.code import DocumentRequest, WhyRequest
from groundwell.engine.store.lookups import Document, LookUp, Unsearched
from groundwell.engine.wording import some_of
from groundwell.errors import ConflictError, NotFoundError
from groundwell.text.labels import counted, one_line, verbatim

# Matches other languages' member separators: `Cart::total`, `Cart#total`, `Cart->total` and
# `Shop\Cart`.
_SEPARATOR = re.compile(r"(?<=\w)(::|#|->|\\)(?=\w)")
_SUGGESTIONS = 5
# How much room the names of unsearched files get. It is small, because every reply has the note.
_UNSEARCHED_CHARACTERS = 60
_LEAST_LIKENESS = 0.7
_COMPARED_LENGTH = 120
_STATES = {
    "pending": "is pending: its latest text is not indexed yet, and older text is withheld",
    "skipped": "was skipped",
    "failed": "failed to be indexed",
}
_REMEDIES = {
    "pending": "Ask again with waitMs.",
    "failed": "Fix the cause, then save it again or run `groundwell retry`.",
}


def dotted(name: str) -> str:
    """Normalise a typed name to the form `Cart.total`, without a trailing `()` or a Ruby setter's
    `=`.
    """
    bare = re.sub(r"(?<=\w)=$|\(\)$", "", name.strip())
    return _SEPARATOR.sub(".", bare).removeprefix("crate.") or name


def the_document(found: LookUp, request: DocumentRequest | WhyRequest) -> Document:
    """The one document that the request names, indexed or not.

    Raises if there are none or several.
    """
    if found.document_count == 1:
        return found.documents[0]
    asked = verbatim(request.path or f"sourceId {request.source_id}")
    if found.document_count:
        rows = [f"{d.source_id} (in {d.source}{_dated(d)})" for d in found.documents]
        raise ConflictError(
            f"{asked} names {counted(found.document_count, 'document')}.",
            f"Add the sourceId, and if need be the source, of one: "
            f"{some_of(rows, len(rows), found.document_count)}.",
            code="ambiguous",
        )
    folder = (request.path or "").replace("\\", "/").removeprefix("./").strip("/") + "/"
    if any(path.startswith(folder) or folder in ("/", "./") for path in found.near_paths):
        raise NotFoundError(f"{asked} is a folder.", "List its files, and name one.", code="folder")
    if left_out := found.left_out:
        along = "" if left_out.path == folder[:-1] else f" along with {verbatim(left_out.path)}"
        raise NotFoundError(f"{asked} was left out{along}: {one_line(left_out.reason, 1000)}")
    place = "in this project" if request.collection == "code" else "in this contract"
    if request.scope is None or request.row_filters:
        place = "among the chosen rows"
    near = nearest(request.path or "", found.near_paths)
    hint = "Give it as a hit shows it. `groundwell index` lists the files that it leaves out."
    if near:
        hint = f"Did you mean {some_of(near, _SUGGESTIONS)}?"
    if request.collection == "knowledge" and request.scope is None:
        name_it = f"Give its {'title' if request.path else 'sourceId'} as a hit shows it."
        hint = f"{hint if near else name_it} A row that fails its watch's condition is not indexed."
    if request.scope is None and request.scopes is None:
        hint = f"{hint} With no scope, the service key sees only unscoped tables."
    if request.path and (request.source_id or request.source):
        asked += " with that sourceId or source"
    raise NotFoundError(f"{asked} is not {place}.", found.freshness.degraded or hint)


def unavailable(document: Document) -> tuple[str, str | None]:
    """Why a document that is not indexed has no text, and the remedy."""
    reason = one_line(document.reason or "", 1000)
    message = f"{verbatim(document.path)} {_STATES[document.state]}. {reason}"
    return message.strip(), _REMEDIES.get(document.state)


def not_searched(freshness: Freshness, unsearched: Unsearched | None = None) -> str:
    """A note that names the files which were not searched, so that no result is not taken for
    proof.
    """
    parts = []
    if unsearched and unsearched.count:
        named = bisect_right(list(accumulate(map(len, unsearched.paths))), _UNSEARCHED_CHARACTERS)
        parts.append(some_of(unsearched.paths, max(named, 1), unsearched.count))
    if freshness.pending:
        parts.append(f"{counted(freshness.pending, 'pending file')}; waitMs waits for them")
    return f"Not searched: {'; '.join(parts)}." if parts else ""


def nearest(path: str, candidates: Iterable[str]) -> list[str]:
    wanted = path.lower().replace("\\", "/").strip("/")
    scored = sorted((-_likeness(wanted, other.lower()), other) for other in candidates)
    return [other for score, other in scored[:_SUGGESTIONS] if -score >= _LEAST_LIKENESS]


def _likeness(wanted: str, path: str) -> float:
    """Path similarity, mostly by file name. A path that contains the other scores highest."""
    whole = _ratio(wanted, path)
    if f"/{wanted}/" in f"/{path}/" or wanted.endswith(f"/{path}") or path.startswith(wanted):
        return 1 + whole
    stems = (name.rpartition("/")[2].rsplit(".", 1)[0] for name in (wanted, path))
    return 0.7 * _ratio(*stems) + 0.3 * whole


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one[-_COMPARED_LENGTH:], other[-_COMPARED_LENGTH:]).ratio()


def _dated(document: Document) -> str:
    return f", {document.date:%Y-%m-%d}" if document.date else ""
