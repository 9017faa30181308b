"""The providers and a round trip, both through the functions: theirs are the keys that matter."""

import secrets
import time
from collections.abc import Iterator, Sequence

from groundwell.admin.database import Connection
from groundwell.admin.doctor.delivery import COLLECTIONS
from groundwell.admin.doctor.findings import Finding, failed, passed, skipped, warning
from groundwell.admin.doctor.probe import SCOPE, probe
from groundwell.api import routes
from groundwell.api.base import Collection
from groundwell.api.search import SearchReply
from groundwell.client import Client
from groundwell.engine.search.question import KEYWORDS_ONLY

_MODELS = """
select model.spec, next.spec, next.error
from groundwell.collections c
left join groundwell.models model on model.id = c.model_id
left join groundwell.models next on next.id = c.next_model_id
where c.name = %s
"""
_END_BACKOFF = """
update groundwell.models set retry_at = '-infinity' where spec = %s and error is not null
"""
_SCOPE_FIELDS = {"code": "project_id", "knowledge": "contract_id"}
_THEN_AGAIN = "Fix that in the functions' settings or with the provider, and run this again."
_READ_THE_LOG = "Read the indexer's log, and see in `groundwell status` whether it has a backlog."


def check_round_trips(
    database_url: str, client: Client, wakeable: Sequence[Collection], patience: float
) -> Iterator[Finding]:
    """`wakeable` names the collections whose indexer can be woken."""
    text = f"Groundwell checks that it can find this sentence, number {secrets.randbelow(10**9)}."
    with probe(database_url, text) as database:
        for collection in COLLECTIONS:
            trip = _Trip(database, client, collection, text, patience)
            yield from trip.check_provider()
            if collection in wakeable:
                yield trip.check_search()
            else:
                yield skipped(f"round trip ({collection})", "It needs the wake-up.")


class _Trip:
    def __init__(
        self,
        database: Connection,
        client: Client,
        collection: Collection,
        text: str,
        patience: float,
    ) -> None:
        self._database = database
        self._client = client
        self._collection = collection
        self._text = text
        self._patience = patience
        self._has_vectors = False

    def check_provider(self) -> Iterator[Finding]:
        check = f"provider ({self._collection})"
        model, next_model, next_error = next(self._database.execute(_MODELS, [self._collection]))
        if next_error:
            fix = "Fix that and run `groundwell model switch` again, or `groundwell model cancel`."
            yield failed(check, f"The switch to {next_model} is held up. {next_error}", fix)
        if model is None:
            fix = "Choose one with `groundwell model switch`."
            yield warning(check, "No embedding model is set, so search uses keywords alone.", fix)
            return
        degraded = self._search("vector", 0).freshness.degraded or ""
        if cause := degraded.partition(KEYWORDS_ONLY)[2].strip():
            yield failed(check, f"{model}: {cause}", _THEN_AGAIN)
            return
        self._has_vectors = True
        # The provider answers, so the indexer need not wait out an earlier failure.
        if self._database.execute(_END_BACKOFF, [model]).rowcount:
            self._database.execute("select groundwell.wake(%s)", [self._collection])
        yield passed(check, f"{model} answers, at that width.")

    def check_search(self) -> Finding:
        check, started = f"round trip ({self._collection})", time.monotonic()
        for mode in ("keyword", "vector") if self._has_vectors else ("keyword",):
            reply = self._search(mode, self._patience)
            if any(self._text in hit.text for hit in reply.hits):
                continue
            missed = f"A new row was not found by {mode} in {time.monotonic() - started:.0f} s."
            if mode == "vector" and reply.freshness.degraded:
                cause = f"The indexer could not embed it: {reply.freshness.degraded}"
                return failed(check, f"{missed} {cause}", _THEN_AGAIN)
            return failed(check, missed, _READ_THE_LOG)
        how = "keyword and by vector" if self._has_vectors else "keyword"
        return passed(check, f"A new row was found by {how}.")

    def _search(self, mode: str, seconds: float) -> SearchReply:
        # Any wait at all keeps a search away from a replica, which may lack the row.
        fields = {"query": self._text, "mode": mode, "wait_ms": max(1, int(seconds * 1000))}
        return self._client.send(routes.SEARCH, {_SCOPE_FIELDS[self._collection]: SCOPE, **fields})
