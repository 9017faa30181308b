"""A server with the `/rerank` API that Cohere introduced."""

from collections.abc import Sequence

import httpx
from pydantic import BaseModel, FiniteFloat, ValidationError

from groundwell.engine.models.embedder import ProviderError, ProviderMisconfiguredError
from groundwell.engine.models.failures import Failures
from groundwell.settings import Settings

_FAILURES = Failures("The reranker", "GROUNDWELL_RERANK_API_KEY", "GROUNDWELL_RERANK_URL")


class _Result(BaseModel):
    index: int
    relevance_score: FiniteFloat


class _Reply(BaseModel):
    results: list[_Result]


class ServerReranker:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = url
        self._model = {"model": settings.rerank_model} if settings.rerank_model else {}
        key = (settings.rerank_api_key or "").strip()
        self._http = httpx.Client(
            headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
            timeout=settings.rerank_timeout_seconds,
        )

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """Causes are dropped, since they can quote the key or the texts."""
        body = {**self._model, "query": query, "documents": texts, "top_n": len(texts)}
        try:
            response = self._http.post(self._url, json=body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            timed_out = isinstance(error, httpx.TimeoutException)
            raise _FAILURES.unreachable(timed_out=timed_out) from None
        if not response.is_success:
            raise _refusal(response.status_code)
        try:
            results = _Reply.model_validate_json(response.content).results
        except ValidationError:
            raise _FAILURES.malformed() from None
        results.sort(key=lambda result: result.index)
        if [result.index for result in results] != list(range(len(texts))):
            raise _FAILURES.malformed()
        return [result.relevance_score for result in results]


def _refusal(status: int) -> ProviderError:
    if status in (401, 402, 403, 408, 429) or status >= 502:
        return _FAILURES.refusal("", status, "", None)
    return ProviderMisconfiguredError(
        f"The reranker refused the request (HTTP {status}).",
        "Check GROUNDWELL_RERANK_URL, GROUNDWELL_RERANK_MODEL and the server's own log.",
    )
