"""What `code-indexer` and `knowledge-ingest` share: they differ only in their collection."""

import hmac
import time
from collections.abc import Callable
from dataclasses import asdict

from flask import Request, Response

from groundwell.api.base import Collection
from groundwell.api.indexing import IndexReply, ReindexRequest, WakeUp
from groundwell.engine.indexing.progress import Counts
from groundwell.engine.indexing.worker import Worker
from groundwell.errors import InvalidRequestError, UnauthorizedError
from groundwell.http.requests import parse_body, parse_request, read_body, token_of
from groundwell.http.serving import Handler, reply_response, serve
from groundwell.logs import log_event
from groundwell.settings import Settings

_SIGNATURE_LIFE_SECONDS = 300


def create_indexer(
    function: str,
    collection: Collection,
    settings: Settings,
    run: Callable[[Worker], Counts] = Worker.run,
) -> Handler:
    def answer(request: Request) -> Response:
        signature = request.headers.get("X-Groundwell-Signature")
        if signature is None:
            _check_service_key(request, settings)
            asked = parse_request(request, ReindexRequest, settings)
        else:
            _check_wake_up(read_body(request, settings), signature, collection, settings)
            asked = ReindexRequest()
        worker = Worker(collection, settings)
        if asked.file_id is not None:
            worker.requeue(_scope(asked, collection), asked.file_id)
        # The reply comes last: Cloud Run throttles a function's CPU once it has answered.
        counts = asdict(run(worker))
        log_event("indexed", collection=collection, **counts)
        return reply_response(IndexReply(**counts))

    return serve(function, settings, answer)


def _scope(asked: ReindexRequest, collection: Collection) -> str:
    scope = asked.project_id if collection == "code" else asked.contract_id
    if scope is None:
        field = "projectId" if collection == "code" else "contractId"
        raise InvalidRequestError(f"This function indexes {collection}.", f"Give {field}.")
    return scope


def _check_service_key(request: Request, settings: Settings) -> None:
    if not settings.service_key or not _same(token_of(request) or "", settings.service_key):
        raise UnauthorizedError(
            "The request has neither a signature nor the service key.",
            "Let the database wake this function, or send the service key as a Bearer token.",
        )


def _check_wake_up(body: bytes, signature: str, collection: Collection, settings: Settings) -> None:
    secrets = [secret.strip() for secret in (settings.signing_secret or "").split(",")]
    expected = [hmac.digest(secret.encode(), body, "sha256").hex() for secret in secrets if secret]
    if not any(_same(signature, digest) for digest in expected):
        raise UnauthorizedError(
            "The wake-up's signature is wrong.",
            "GROUNDWELL_SIGNING_SECRET must hold the secret that is in the database's Vault.",
        )
    wake_up = parse_body(body, WakeUp, settings)
    if abs(int(time.time()) - wake_up.issued_at) > _SIGNATURE_LIFE_SECONDS:
        raise UnauthorizedError("The wake-up has expired.", "The next sweep sends a new one.")
    if wake_up.collection != collection:
        raise InvalidRequestError(
            f"This function indexes {collection}, but the wake-up is for {wake_up.collection}.",
            "Correct the address with groundwell.set_worker_url.",
        )


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
