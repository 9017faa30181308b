import json

import pytest
import schemathesis
from jsonschema import Draft202012Validator

from groundwell.resources import resource_path
from tests.support.providers import Call, Turn
from tests.support.sample import SAMPLE_CONTRACT_ID

DOCUMENT = json.loads(resource_path("docs", "openapi.json").read_text(encoding="utf-8"))


def validator(schema):
    return Draft202012Validator({**schema, "components": DOCUMENT["components"]})


def reply_validator(path, media_type="application/json"):
    return validator(
        DOCUMENT["paths"][path]["post"]["responses"]["200"]["content"][media_type]["schema"]
    )


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


def test_the_document_is_valid_openapi(schema):
    schema.validate()


def test_every_routes_real_reply_is_as_described(world):
    project = {"projectId": world.project}
    bodies = {
        "/assemble-context": {"contractId": SAMPLE_CONTRACT_ID, "recipe": "plan", "budget": 2000},
        "/assemble-context/recipes": {},
        "/assemble-context/search": {"contractId": SAMPLE_CONTRACT_ID, "query": "budget"},
        "/assemble-context/rows": {"contractId": SAMPLE_CONTRACT_ID, "facets": ["created_at"]},
        "/assemble-context/tables": {"contractId": SAMPLE_CONTRACT_ID, "select": ["title"]},
        "/assemble-context/status": project,
        "/assemble-context/architecture": project,
        "/assemble-context/file-summary": {**project, "path": "login.py"},
        "/assemble-context/source": {**project, "path": "login.py"},
        "/assemble-context/references": {**project, "name": "scrypt"},
        "/assemble-context/grep": {**project, "pattern": "scrypt"},
        "/assemble-context/files": project,
        "/assemble-context/calls": {**project, "name": "check_password"},
        "/assemble-context/why": {**project, "path": "login.py", "query": "password"},
        "/agent-handler": {**project, "prompt": "password"},
        "/code-indexer": {},
        "/knowledge-ingest": {},
    }
    assert bodies.keys() == DOCUMENT["paths"].keys()
    for path, body in bodies.items():
        reply_validator(path).validate(world.api.post(path[1:], body).raise_for_status().json())


def test_a_whole_number_with_a_point_is_the_integer_that_json_schema_takes_it_for(world):
    body = {"contractId": SAMPLE_CONTRACT_ID, "query": "budget"}
    assert len(world.api.post("assemble-context/search", body | {"limit": 2.0}).json()["hits"]) == 2
    assert world.api.post("assemble-context/search", body | {"limit": 2.5}).status_code == 400


def test_every_kind_of_event_is_as_described(world):
    world.chat.say(Call("read_source", {"path": "login.py"}), "So [1].", Turn(ending="blocked"))
    body = {"projectId": world.project, "prompt": "password", "stream": True}
    lines = "".join(world.api.post("agent-handler", body).text for _ in range(2)).splitlines()
    events = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
    described = DOCUMENT["components"]["schemas"]["AgentEvent"]["discriminator"]["mapping"]
    assert {event["type"] for event in events} == described.keys()
    for event in events:
        reply_validator("/agent-handler", "text/event-stream").validate(event)
