"""The HTTP routes as typed Python calls."""

import contextlib
import ssl
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, Self, TypeVar, Unpack

import httpx
from pydantic import ValidationError

from groundwell import errors
from groundwell.api import options, routes
from groundwell.api.agent import EVENTS, AgentEvent, AgentReply, AgentRequest, DoneEvent, ErrorEvent
from groundwell.api.base import Request, RequestT
from groundwell.api.calls import CallsReply
from groundwell.api.code import (
    ArchitectureReply,
    FileSummaryReply,
    ReferencesReply,
    SourceReply,
    WhyReply,
)
from groundwell.api.context import ContextReply, RecipesReply
from groundwell.api.files import FilesReply, GrepReply
from groundwell.api.routes import ReplyT, Route
from groundwell.api.search import SearchReply
from groundwell.api.status import StatusReply

_ERRORS = {
    kind.status: kind
    for kind in (
        errors.InvalidRequestError,
        errors.UnauthorizedError,
        errors.ForbiddenError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.TooLargeError,
        errors.UnprocessableError,
        errors.RateLimitedError,
        errors.UnavailableError,
    )
}
_STATUSES = {kind.code: status for status, kind in _ERRORS.items()}
_Parsed = TypeVar("_Parsed")
_CHECK_THE_URL = "Run `groundwell status`; for a hosted project, check GROUNDWELL_FUNCTIONS_URL."


class Client:
    """Calls Groundwell's functions as one caller. It is safe to share between threads.

    A call names `project_id` (code), `contract_id` (knowledge), several `scopes`, or none of them
    for all that a user can see. It raises the errors of `groundwell.errors`.
    """

    def __init__(self, url: str, token: str, *, timeout: float = 300) -> None:
        """`url` is an API URL that serves `/functions/v1/`, a template that holds `{name}`
        where a function's name goes, or the `NAME=URL,...` pairs that `groundwell deploy` prints.
        `token` is a user's access token or the service key."""
        if not (token and token.isascii() and token.isprintable() and " " not in token):
            raise errors.ConfigurationError(
                "The token is empty or holds a character that no token has.",
                "Give the token alone, without `Bearer` or a line end.",
            )
        self._url = url
        try:
            host = httpx.URL(self._address("assemble-context")).host
        except httpx.InvalidURL as error:
            raise errors.ConfigurationError(f"{url} is not a URL.", _CHECK_THE_URL) from error
        is_local = host in ("127.0.0.1", "localhost", "::1")
        needs_certificates = not is_local or "https:" in url.lower()
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(timeout, connect=10),
            # Ignore proxy variables for a local address, which a proxy could not reach.
            trust_env=not is_local,
            # For plain HTTP on loopback, skip loading the CA certificates, which takes longer than
            # a search. The empty context would refuse any TLS connection.
            verify=needs_certificates or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def search(self, query: str, **fields: Unpack[options.SearchOptions]) -> SearchReply:
        """The passages that best match `query`."""
        return self.send(routes.SEARCH, {"query": query, **fields})

    def context(
        self, recipe: str | None = None, **fields: Unpack[options.ContextOptions]
    ) -> ContextReply:
        """A recipe's payload. The recipe's own keys are in the reply's `model_extra`."""
        return self.send(routes.CONTEXT, {"recipe": recipe, **fields})

    def recipes(self) -> RecipesReply:
        """The recipes and their parameters."""
        return self.send(routes.RECIPES, {})

    def status(self, **fields: Unpack[options.StatusOptions]) -> StatusReply:
        """What is indexed, and why each other document is not."""
        return self.send(routes.STATUS, fields)

    def architecture(self, **fields: Unpack[options.ArchitectureOptions]) -> ArchitectureReply:
        """The blueprint of a project, or of the folder `path` in it."""
        return self.send(routes.ARCHITECTURE, fields)

    def file_summary(
        self, path: str, **fields: Unpack[options.DocumentOptions]
    ) -> FileSummaryReply:
        """A file's purpose, imports and outline."""
        return self.send(routes.FILE_SUMMARY, {"path": path, **fields})

    def source(
        self, path: str | None = None, **fields: Unpack[options.SourceOptions]
    ) -> SourceReply:
        """A document's text, by path and lines or by `qualified_name`."""
        return self.send(routes.SOURCE, {"path": path, **fields})

    def references(self, name: str, **fields: Unpack[options.ReferencesOptions]) -> ReferencesReply:
        """The places that use a name."""
        return self.send(routes.REFERENCES, {"name": name, **fields})

    def calls(self, name: str, **fields: Unpack[options.CallsOptions]) -> CallsReply:
        """A definition's callers or callees, and theirs in turn."""
        return self.send(routes.CALLS, {"name": name, **fields})

    def grep(self, pattern: str, **fields: Unpack[options.GrepOptions]) -> GrepReply:
        """The lines that hold a text or, with `regex`, match a regular expression."""
        return self.send(routes.GREP, {"pattern": pattern, **fields})

    def files(self, path: str | None = None, **fields: Unpack[options.BudgetOptions]) -> FilesReply:
        """The files in a folder, or those that match a glob."""
        return self.send(routes.FILES, {"path": path, **fields})

    def why(
        self, query: str, path: str | None = None, **fields: Unpack[options.WhyOptions]
    ) -> WhyReply:
        """Why a search ranks `path` where it does, or misses it."""
        return self.send(routes.WHY, {"query": query, "path": path, **fields})

    def ask(self, prompt: str | None = None, **fields: Unpack[options.AskOptions]) -> AgentReply:
        """A cited answer. To go on with the conversation, pass the reply's `history`."""
        request = build_request(AgentRequest, {"prompt": prompt, **fields})
        with self._post("agent-handler", "/", request) as response:
            return _parse(AgentReply.model_validate_json, response.read())

    def ask_stream(
        self, prompt: str | None = None, **fields: Unpack[options.AskOptions]
    ) -> Generator[AgentEvent, None, None]:
        """Like `ask`, as a stream of events that ends with `done`. An `error` event is raised.

        Closing the generator disconnects, which stops the model.
        """
        request = build_request(AgentRequest, {"prompt": prompt, **fields, "stream": True})
        with self._post("agent-handler", "/", request) as response:
            for data in _event_data(response):
                event = _parse(EVENTS.validate_json, data)
                if isinstance(event, ErrorEvent):
                    raise _error_from(
                        event.error.model_dump(), _STATUSES.get(event.error.code, 503)
                    )
                yield event
                if isinstance(event, DoneEvent):
                    return
        raise errors.UnavailableError("The answer broke off before its end.", "Ask again.")

    def send(self, route: Route[RequestT, ReplyT], fields: Mapping[str, object]) -> ReplyT:
        """Call a route with plain fields. One that is None takes its default."""
        return self.call(route, build_request(route.request, fields))

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        with self._post("assemble-context", route.path, request) as response:
            return _parse(route.reply.model_validate_json, response.read())

    def _address(self, function: str, path: str = "/") -> str:
        return function_url(self._url, function) + path.rstrip("/")

    @contextlib.contextmanager
    def _post(self, function: str, path: str, request: Request) -> Iterator[httpx.Response]:
        address = self._address(function, path)
        body = request.model_dump(mode="json", exclude_unset=True)
        try:
            with self._http.stream("POST", address, json=body) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except httpx.RequestError as error:
            raise errors.UnavailableError(
                f"{address} did not answer ({error or type(error).__name__}).", _CHECK_THE_URL
            ) from error
        except UnicodeEncodeError as error:
            raise errors.InvalidRequestError(
                "The request holds text that is not valid Unicode.", "Send it as UTF-8."
            ) from error


def function_url(location: str, function: str) -> str:
    """One function's address, from any of the forms that `Client` takes."""
    if "=" not in location.partition("://")[0]:
        template = (
            location if "{name}" in location else f"{location.rstrip('/')}/functions/v1/{{name}}"
        )
        return template.replace("{name}", function).rstrip("/")
    for pair in location.split(","):
        name, _, url = pair.partition("=")
        if name.strip() == function:
            return url.strip().rstrip("/")
    raise errors.ConfigurationError(
        f"The functions' URLs name no {function}.",
        f"Add {function}=URL to GROUNDWELL_FUNCTIONS_URL; `groundwell deploy` prints it.",
    )


def build_request(kind: type[RequestT], fields: Mapping[str, object]) -> RequestT:
    try:
        return kind.model_validate({key: v for key, v in fields.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        subject = first["loc"][0] if first["loc"] else "The request"
        raise errors.InvalidRequestError(
            f"{subject} is not valid: {first['msg'].removeprefix('Value error, ')}."
        ) from None


def _event_data(response: httpx.Response) -> Iterator[bytes]:
    """Each server-sent event's data. httpx's `iter_lines` would also split at U+2028 in a text."""
    rest = b""
    data: list[bytes] = []
    for received in response.iter_bytes():
        *lines, rest = (rest + received).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line.removeprefix(b"data:"))
            elif data and not line.strip():
                yield b"\n".join(data)
                data = []


def _parse(validate: Callable[[bytes], _Parsed], body: bytes) -> _Parsed:
    try:
        return validate(body)
    except ValidationError as error:
        raise errors.UnavailableError(
            "The reply is not one that this release knows.",
            "Check the URL, and that the functions and this package are the same release.",
            code="unexpected_reply",
        ) from error


def _refusal(response: httpx.Response) -> errors.GroundwellError:
    status = response.status_code
    try:
        return _error_from(response.json()["error"], status)
    except (ValueError, LookupError, TypeError):
        # The body is not a Groundwell error, so a proxy or gateway answered. Report its status.
        kind = _ERRORS.get(status, errors.UnavailableError)
        return kind(f"{response.url} answered {status} {response.reason_phrase}.", _CHECK_THE_URL)


def _error_from(error: Mapping[str, Any], status: int) -> errors.GroundwellError:
    kind = _ERRORS.get(status, errors.GroundwellError)
    if error["code"] == errors.ConfigurationError.code:
        kind = errors.ConfigurationError
    raised = kind(error["message"], error.get("hint"), code=error["code"])
    raised.status = status
    return raised
