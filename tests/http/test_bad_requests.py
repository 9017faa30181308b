"""Bad input gets a 4xx that names its cause."""

import json

import pytest

SEARCH = "/functions/v1/assemble-context/search"
GOOD = {"projectId": "p", "query": "q"}


def nested(depth):
    return b'{"projectId": "p", "query": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def refusal(reply):
    error = reply.json()["error"]
    assert error["code"]
    assert error["hint"]
    return reply.status_code, error["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"query": ', "not valid JSON"),
        (b"\xff\xfe", "not valid JSON"),
        (b'{"projectId": "p", "query": "\\ud800"}', "not valid JSON"),
        (b'{"projectId": "p", "query": "q", "limit": NaN}', "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b"", "query is required"),
        (nested(64), "query: Input should be a valid string"),
        (nested(65), "limit of 64 (GROUNDWELL_MAX_BODY_DEPTH)"),
        (nested(50_000), "limit of 64 (GROUNDWELL_MAX_BODY_DEPTH)"),
        (GOOD | {"contractId": "c"}, "only one of projectId"),
        (GOOD | {"projectId": True}, "projectId"),
        (GOOD | {"query": 7}, "query: Input should be a valid string"),
        (GOOD | {"query": " "}, "query: must not be blank"),
        (GOOD | {"query": "a\0b"}, "NUL"),
        (GOOD | {"limit": "5"}, "limit: Input should be a valid integer"),
        (GOOD | {"limit": 0}, "limit"),
        (GOOD | {"mode": "fuzzy"}, "'hybrid', 'keyword' or 'vector'"),
        (GOOD | {"dateFrom": "last week"}, "dateFrom"),
        (GOOD | {"langauge": "go"}, "langauge is not a known field"),
        (GOOD | {"wait_ms": 5}, "wait_ms is not a known field"),
        (GOOD | {"limit": 201}, "limit of 200 (GROUNDWELL_MAX_LIMIT)"),
        (GOOD | {"waitMs": 10**30}, "GROUNDWELL_MAX_WAIT_MS"),
        (GOOD | {"query": "q" * 20_001}, "limit of 20,000 (GROUNDWELL_MAX_QUERY_CHARACTERS)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_a_400(api, body, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    status, message = refusal(api.request("POST", SEARCH, content=content))
    assert status == 400
    assert cause in message


def test_input_at_each_limit_is_taken(api):
    body = json.dumps(GOOD | {"query": "q" * 20_000, "limit": 200}).ljust(4 * 1024 * 1024)
    assert api.request("POST", SEARCH, content=body).json()["hits"] == []


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_a_413(api, chunked):
    body = b" " * (4 * 1024 * 1024 + 1)
    status, message = refusal(
        api.request("POST", SEARCH, content=iter([body]) if chunked else body)
    )
    assert status == 413
    assert "4,194,304 (GROUNDWELL_MAX_BODY_BYTES)" in message


@pytest.mark.parametrize("header", ["", "Basic abc", "Bearer not.a.token", "Bearer sb_secret_x"])
def test_a_missing_or_wrong_token_is_a_401(api, header):
    reply = api.request("POST", SEARCH, headers={"Authorization": header}, json=GOOD)
    assert refusal(reply)[0] == 401


def test_an_unknown_route_and_a_wrong_method_are_named(api):
    assert refusal(api.post("assemble-context/serch", GOOD)) == (404, "There is no such route.")
    assert refusal(api.request("GET", SEARCH)) == (405, "Only POST is allowed.")


def test_only_listed_origins_may_read_replies(api):
    api.configure(cors_origins="https://app.example, https://other.example/")
    for origin, allowed in [("https://other.example", True), ("https://evil.example", False)]:
        for method in ("OPTIONS", "POST"):
            reply = api.request(method, SEARCH, headers={"Origin": origin}, json=GOOD)
            assert reply.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
