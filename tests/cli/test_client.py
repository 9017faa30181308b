import os
import re
import typing
from unittest import mock

import httpx
import pytest

from groundwell import Client, connect, errors
from groundwell.api import agent, options, routes
from groundwell.local.web import WebServer
from groundwell.resources import resource_path
from groundwell.settings import Settings

CALLS = {
    "search": routes.SEARCH.request,
    "context": routes.CONTEXT.request,
    "status": routes.STATUS.request,
    "architecture": routes.ARCHITECTURE.request,
    "file_summary": routes.FILE_SUMMARY.request,
    "source": routes.SOURCE.request,
    "references": routes.REFERENCES.request,
    "why": routes.WHY.request,
    "ask": agent.AgentRequest,
    "ask_stream": agent.AgentRequest,
}


@pytest.fixture(scope="module")
def project(shell, shop):
    return shell.json(f"index {shop}")["projectId"]


@pytest.fixture
def canned():
    """Makes a client of a server that gives every request one reply."""
    servers = []

    def client(status, *pieces):
        def app(environ, start_response):
            start_response(f"{status} Canned", [])
            return pieces

        servers.append(WebServer(app, threads=1))
        return Client(servers[-1].url, "fake-token")

    yield client
    for server in servers:
        server.close()


@pytest.mark.parametrize("method", CALLS)
def test_a_methods_typed_arguments_are_its_requests_fields(method):
    hints = typing.get_type_hints(getattr(Client, method))
    [keywords] = typing.get_args(hints["fields"])
    accepted = {*hints, *keywords.__annotations__} - {"fields", "return"}

    assert keywords.__module__ == options.__name__
    assert accepted == set(CALLS[method].model_fields) - {"stream"}


def test_a_client_is_pointed_by_url_by_template_or_by_settings(shared_api, project):
    url, key = shared_api.url, shared_api.service_key
    clients = [
        Client(f"{url}/", key),
        Client(f"{url}/functions/v1/{{name}}", key),
        connect(settings=Settings(supabase_url=url, service_key=key)),
    ]
    for client in clients:
        with client:
            [hit] = client.search("basketTotal", project_id=project, limit=1).hits
        assert (hit.path, hit.start_line) == ("web/basket.ts", 1)


def test_an_empty_token_does_not_become_the_service_key(shared_api):
    with pytest.raises(errors.ConfigurationError, match="token is empty"):
        connect("", settings=shared_api.settings)


def test_refusals_are_raised_as_our_errors(shared_api, project):
    client = Client(shared_api.url, shared_api.service_key)

    with pytest.raises(errors.UnauthorizedError):
        Client(shared_api.url, "not.a.token").search("x", project_id=project)
    with pytest.raises(errors.InvalidRequestError, match="only one of"):
        client.search("x", project_id=project, scopes="all")
    with pytest.raises(errors.InvalidRequestError, match="limt"):
        client.search("x", project_id=project, limt=3)
    with pytest.raises(errors.GroundwellError, match="GROUNDWELL_MAX_LIMIT") as refusal:
        client.search("x", project_id=project, limit=999)
    assert 400 <= refusal.value.status < 500


def test_a_conversation_goes_on_from_its_history(shared_api, project):
    client = Client(shared_api.url, shared_api.service_key)
    first = client.ask("What is the basket total?", project_id=project)

    events = list(client.ask_stream("Show me more", project_id=project, history=first.history))

    assert (events[0].type, events[-1].type) == ("sources", "done")
    assert events[-1].reply.citations[0].path == "web/basket.ts"


@pytest.mark.parametrize(("status", "body"), [(502, b"<html>"), (200, b"<html>"), (500, b"[]")])
def test_a_reply_from_something_else_says_to_check_the_url(canned, status, body):
    with pytest.raises(errors.UnavailableError, match="URL"):
        canned(status, body).recipes()


def test_a_timeout_is_an_unavailable_error(canned, monkeypatch):
    def time_out(*_):
        raise httpx.ReadTimeout("timed out")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", time_out)
    with pytest.raises(errors.UnavailableError, match="did not answer"):
        canned(200).recipes()


def test_a_stream_that_fails_or_breaks_off_raises_after_its_text(canned):
    text = [
        b': ping\r\n\r\nevent: text\r\ndata: {"type": "text", "text": "caf\xc3',
        b'\xa9"}\r\n\r\n',
    ]
    error = (
        b'data: {"type": "error", "error": {"code": "rate_limited", "message": "x", "hint": null}}'
    )
    endings = {errors.UnavailableError: b"", errors.RateLimitedError: error + b"\n\n"}
    for kind, ending in endings.items():
        events = canned(200, *text, ending).ask_stream("x", project_id="1")
        assert next(events).text == "café"
        with pytest.raises(kind):
            next(events)


def test_the_manuals_examples_run(shell, project, capsys):
    page = resource_path("docs", "guides", "python.md").read_text()
    with mock.patch.dict(os.environ, shell.environment | {"PROJECT_ID": project}, clear=True):
        exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})

    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("shop/intent_engine.py:")
    assert "'shop/router.py'" in lines[-1]
