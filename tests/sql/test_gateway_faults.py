"""What stands between a function and Supabase: a gateway that fails, and Storage's CDN."""

import json
from types import SimpleNamespace

import pytest
from werkzeug import Request, Response

from groundwell.engine.store import gateway
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.storage import download_object, object_size
from groundwell.errors import GroundwellError, UnavailableError
from groundwell.local.web import WebServer

CALLS = {
    "rpc": lambda rpc: rpc.call("groundwell_wake"),
    "download": lambda rpc: download_object(rpc, "files", "a/fees.txt"),
}
BODIES = ["<html>Sorry</html>", {"message": "Sorry"}, {"code": 1, "message": "Sorry"}]
PASSING = [429, 502, 503, 504, 520, 521, 522, 524, 544]


def reply(status, body, **headers):
    return Response(body if isinstance(body, str) else json.dumps(body), status, headers)


class Project:
    """Gives the queued failures first. Like the CDN, it answers a repeated GET from its cache."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.failures, self.pauses, self.cache, self.content = [], [], {}, "1"

    def __call__(self, environ, start_response):
        request = Request(environ)
        request.get_data()
        if self.failures:
            return self.failures.pop(0)(environ, start_response)
        body = {"size": len(self.content)} if "/info/" in request.path else self.content
        if request.method == "GET":
            body = self.cache.setdefault(request.full_path, body)
        return reply(200, body)(environ, start_response)


@pytest.fixture(scope="module")
def served():
    server = WebServer(project := Project(), threads=2)
    project.rpc = Rpc(server.url, "sb_secret_fake", "sb_secret_fake")
    yield project
    server.close()


@pytest.fixture
def project(served, monkeypatch):
    served.reset()
    monkeypatch.setattr(gateway, "time", SimpleNamespace(sleep=served.pauses.append))
    return served


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("body", BODIES)
def test_a_passing_gateway_error_is_retried_whatever_its_body(project, call, body):
    for status in PASSING:
        project.failures = [reply(status, body), reply(status, body)]
        assert int(CALLS[call](project.rpc)) == 1


@pytest.mark.parametrize("call", CALLS)
def test_a_gateway_error_that_lasts_is_reported_with_its_status(project, call):
    project.failures = [reply(522, BODIES[1]) for _ in range(4)]
    with pytest.raises(UnavailableError, match="HTTP 522"):
        CALLS[call](project.rpc)
    assert len(project.failures) == 1


def test_retry_after_is_followed_for_up_to_two_seconds(project):
    project.failures = [reply(429, "", **{"Retry-After": wait}) for wait in ("1", "60")]
    assert project.rpc.call("groundwell_wake") == 1
    assert project.pauses == [1, 2]


def test_a_token_that_is_newer_than_the_servers_clock_is_retried(project):
    project.failures = [reply(401, {"code": "PGRST303", "message": "JWT issued at future"})]
    assert project.rpc.call("groundwell_wake") == 1


def test_a_passing_error_that_storage_sends_as_a_400_is_retried(project):
    project.failures = [reply(400, {"statusCode": "544", "error": "Timeout", "message": "Sorry"})]
    assert CALLS["download"](project.rpc) == b"1"


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(("status", "state"), [(540, "paused"), (402, "restricted")])
def test_a_project_that_is_out_of_service_is_explained_at_once(project, call, body, status, state):
    project.failures = [reply(status, body)]
    with pytest.raises(UnavailableError, match=f"is {state}.*dashboard") as caught:
        CALLS[call](project.rpc)
    assert caught.value.code == f"project_{state}"


@pytest.mark.parametrize(
    ("status", "code", "message", "expected", "says"),
    [
        (406, "PGRST106", "Invalid schema: public", "misconfigured", "Exposed schemas"),
        (401, "PGRST303", "JWT expired", "unauthorized", "JWT expired"),
        (429, "PT429", "The app's own limit", "rate_limited", "own limit"),
        (402, "PT402", "The app's own paywall", "database_error", "own paywall"),
    ],
)
def test_a_refusal_by_the_database_is_not_retried(project, status, code, message, expected, says):
    project.failures = [reply(status, {"code": code, "message": message})]
    with pytest.raises(GroundwellError, match=says) as caught:
        project.rpc.call("groundwell_wake")
    assert caught.value.code == expected


def test_a_replaced_object_is_never_read_from_the_cdn(project):
    for project.content in ("The fee is 9000.", "It is free."):
        assert object_size(project.rpc, "files", "a/fees.txt") == len(project.content)
        assert download_object(project.rpc, "files", "a/fees.txt") == project.content.encode()
