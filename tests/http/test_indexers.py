"""Only the database and the holder of the service key can set an indexer to work."""

import hmac
import json
import logging
import time
from uuid import uuid4

import httpx
import pytest
from flask import Request

from groundwell.http.code_indexer import create_handler
from tests.support.api import wait_for

INDEXER = "/functions/v1/code-indexer"


def signed(secret, collection="code", age=0):
    body = json.dumps({"collection": collection, "issuedAt": int(time.time()) - age}).encode()
    signature = hmac.digest(secret.encode(), body, "sha256").hex()
    return {"content": body, "headers": {"X-Groundwell-Signature": signature, "Authorization": ""}}


@pytest.fixture
def secret(api):
    return api.database.value("select decrypted_secret from vault.decrypted_secrets")


@pytest.fixture
def file(api):
    project = api.database.value("insert into projects (name) values ('p') returning id::text")
    key = api.database.value(
        """insert into project_files (project_id, path, content)
           values (%s, 'private.py', 'lighthouse = 1') returning id::text""",
        [project],
    )
    return {"fileId": key, "projectId": project}


@pytest.mark.parametrize("function", ["code-indexer", "knowledge-ingest"])
def test_an_unsigned_wake_up_is_refused_whoever_else_sends_it(api, function):
    wake_up = {"collection": "code", "issuedAt": int(time.time())}
    for token in (api.anon_key, api.token(uuid4()), "é".encode().hex()):
        assert api.post(function, wake_up, token).status_code == 401


def test_a_key_counts_in_apikey_alone_as_supabase_js_sends_it(api, file):
    def post(function, body, **headers):
        return httpx.post(
            f"{api.url}/functions/v1/{function}", json=body, headers=headers, trust_env=False
        )

    assert post("code-indexer", {}, apikey=api.anon_key).status_code == 401
    assert post("code-indexer", file, apikey=api.service_key).status_code == 200
    search = "assemble-context/search"
    asked = {"projectId": file["projectId"], "query": "lighthouse", "waitMs": 20_000}
    assert len(post(search, asked, apikey=api.service_key).json()["hits"]) == 1
    # A user's token, even an empty one, is never replaced by the key beside it.
    stranger = f"Bearer {api.token(uuid4())}"
    assert post(search, asked, apikey=api.service_key, authorization=stranger).json()["hits"] == []
    assert post(search, asked, apikey=api.service_key, authorization="Bearer").status_code == 401


def test_a_wake_up_must_be_rightly_signed_recent_and_for_this_function(api, secret):
    altered = signed(secret) | {"content": signed(secret, age=1)["content"] + b" "}
    for request, status in [
        (signed("another secret"), 401),
        (signed(""), 401),
        (altered, 401),
        (signed(secret, age=301), 401),
        (signed(secret, "knowledge"), 400),
        (signed(secret), 200),
    ]:
        assert api.request("POST", INDEXER, **request).status_code == status


def test_during_a_rotation_both_secrets_are_accepted(api):
    handle = create_handler(api.settings.model_copy(update={"signing_secret": "new, old"}))
    for secret, status in [("old", 200), ("new", 200), ("new, old", 401)]:
        sent = signed(secret)
        request = Request.from_values(method="POST", data=sent["content"], headers=sent["headers"])
        assert handle(request).status_code == status


def test_the_original_call_reads_the_row_and_not_the_body(api, file):
    reply = api.post("code-indexer", file | {"content": "forged = 1"})
    assert reply.json()["status"] == "success"
    api.wait_until_idle()
    stored = "select chunk_content from code_embeddings where file_id = %s"
    assert api.database.column(stored, [file["fileId"]]) == ["lighthouse = 1"]
    assert api.post("code-indexer", file | {"projectId": str(uuid4())}).status_code == 404
    assert api.post("code-indexer", {"fileId": file["fileId"]}).status_code == 400


def test_logs_have_request_ids_and_stage_timings_but_no_content_or_key(api, file, caplog):
    logging.getLogger("groundwell").addHandler(caplog.handler)
    try:
        asked = {"projectId": file["projectId"], "query": "lighthouse", "waitMs": 20_000}
        reply = api.post("assemble-context/search", asked)
        wait_for(lambda: '"event": "indexed"' in caplog.text)
    finally:
        logging.getLogger("groundwell").removeHandler(caplog.handler)
    lines = [record.message for record in caplog.records if record.name == "groundwell"]
    logged = next(json.loads(line) for line in lines if reply.headers["X-Request-Id"] in line)
    assert (logged["status"], set(logged["stages"])) == (200, {"wait", "rank"})
    for private in ("lighthouse", "private.py", api.service_key):
        assert private not in "".join(lines)
