"""A server's `/rerank` route: Cohere's API, and its variants on Voyage and TEI."""

import time
from collections.abc import Sequence
from typing import Any

import httpx
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from groundwell.engine.models.batching import split_to_window
from groundwell.engine.models.embedder import (
    InputRejectedError,
    ProviderError,
    ProviderMisconfiguredError,
)
from groundwell.engine.models.failures import Failures, is_too_long, with_reason
from groundwell.engine.models.reasons import reason_in
from groundwell.settings import Settings

_FAILURES = Failures("The reranker", "GROUNDWELL_RERANK_API_KEY", "GROUNDWELL_RERANK_URL")
# The piece sizes to try, in turn, when the server says that a text is too long. A token is at least
# a byte, so a query and a piece of the last size fit a window of 512 tokens.
_PIECE_BYTES = (1600, 800, 250)
# The most texts that Text Embeddings Inference (TEI) accepts in one request, by default.
_TEI_BATCH = 32


class _Result(BaseModel):
    index: int
    score: FiniteFloat = Field(validation_alias=AliasChoices("relevance_score", "score"))


class _Reply(BaseModel):
    results: list[_Result] = Field(validation_alias=AliasChoices("results", "data"))


_REPLY: TypeAdapter[_Reply | list[_Result]] = TypeAdapter(_Reply | list[_Result])


class _WantsTextsError(ProviderMisconfiguredError):
    """The server is TEI, which takes `texts` in place of `documents`."""


class ServerReranker:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        self._model = {"model": settings.rerank_model} if settings.rerank_model else {}
        self._key = (settings.rerank_api_key or "").strip()
        self._timeout = settings.rerank_timeout_seconds
        self._http = httpx.Client(
            headers={b"Authorization": f"Bearer {self._key}".encode()} if self._key else {}
        )
        self._is_tei = False

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Score each text against the query.

        If the server finds one too long, split the long texts and give each the score of its best
        piece.
        """
        deadline = time.monotonic() + self._timeout
        groups, sizes = [[text] for text in texts], iter(_PIECE_BYTES)
        while True:
            try:
                pieces = [piece for group in groups for piece in group]
                scores = iter(self._score_pieces(query, pieces, deadline))
                return [max(next(scores) for _ in group) for group in groups]
            except InputRejectedError:
                longest = max(len(text.encode()) for text in (query, *pieces))
                if (size := next((size for size in sizes if size < longest), None)) is None:
                    raise
                query = (split_to_window(query, size) or [query])[0]
                groups = [split_to_window(text, size) or [text] for text in texts]

    def _score_pieces(self, query: str, texts: list[str], deadline: float) -> list[float]:
        if not self._is_tei:
            try:
                # `top_n` is left out: Voyage refuses it, and without it servers score every text.
                return self._request(query, texts, deadline, **self._model, documents=texts)
            except _WantsTextsError:
                self._is_tei = True
        batches = (texts[start : start + _TEI_BATCH] for start in range(0, len(texts), _TEI_BATCH))
        return [
            score
            for batch in batches
            for score in self._request(query, batch, deadline, texts=batch, truncate=True)
        ]

    def _request(self, query: str, sent: list[str], deadline: float, **fields: Any) -> list[float]:
        """Make one request.

        Exceptions are not chained, since they can quote the key or the texts.
        """
        if (timeout := deadline - time.monotonic()) <= 0:
            raise _FAILURES.unreachable(timed_out=True)
        try:
            response = self._http.post(self._url, json={"query": query, **fields}, timeout=timeout)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            timed_out = isinstance(error, httpx.TimeoutException)
            raise _FAILURES.unreachable(timed_out=timed_out) from None
        if not response.is_success:
            raise _refusal(response, [self._key, query, *sent])
        try:
            reply = _REPLY.validate_json(response.content)
        except ValidationError:
            raise _FAILURES.malformed() from None
        results = reply if isinstance(reply, list) else reply.results
        results.sort(key=lambda result: result.index)
        if [result.index for result in results] != list(range(len(sent))):
            raise _FAILURES.malformed()
        return [result.score for result in results]


def _refusal(response: httpx.Response, private: Sequence[str]) -> ProviderError:
    status = response.status_code
    try:
        reason = reason_in(response.json(), private)
    except ValueError:
        reason = reason_in(response.text, private)
    if status in (401, 402, 403, 408, 429) or status >= 502:
        return _FAILURES.refusal("", status, "", reason, None)
    message = with_reason(f"The reranker refused the request (HTTP {status}).", reason)
    if is_too_long(status, response.text):
        return InputRejectedError(message, "Give its model a window of at least 512 tokens.")
    wants_texts = status == 422 and "missing field `texts`" in response.text
    kind = _WantsTextsError if wants_texts else ProviderMisconfiguredError
    return kind(message, "Check GROUNDWELL_RERANK_URL and GROUNDWELL_RERANK_MODEL.")
