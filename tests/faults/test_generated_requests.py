"""Schemathesis sends what docs/openapi.json allows and what it forbids. No request may be a 500.

FUZZ_EXAMPLES sets how many of each go to every route.
"""

import json
import os
import random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from groundwell.local.functions import INDEXERS, PREFIX
from groundwell.resources import resource_path
from tests.support.agency import PARAMS, load_sample
from tests.support.api import Api
from tests.support.code_samples import SAMPLES
from tests.support.providers import FakeOpenAI
from tests.support.sample import SAMPLE_CONTRACT_ID, SAMPLE_TEAM_USER_ID

DOCUMENT = json.loads(resource_path("docs", "openapi.json").read_text(encoding="utf-8"))
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "6"))
PROJECT_ID = "00000000-0000-4000-8000-000000000001"
# Random names lead to nothing, so most requests get these instead and reach indexed text.
KNOWN = {
    "projectId": [PROJECT_ID],
    "contractId": [SAMPLE_CONTRACT_ID],
    "path": list(SAMPLES),
    "recipe": list(PARAMS),
    "name": ["total", "Cart.total"],
}
# So few generated bodies are accepted by these routes that each is also sent one that is.
ACCEPTED = {
    "/agent-handler": {"projectId": PROJECT_ID, "prompt": "total"},
    "/assemble-context": {"contractId": SAMPLE_CONTRACT_ID, "query": "budget"},
    "/assemble-context/search": {"contractId": SAMPLE_CONTRACT_ID, "query": "budget"},
    "/assemble-context/source": {"projectId": PROJECT_ID, "path": next(iter(SAMPLES))},
    "/assemble-context/why": {"projectId": PROJECT_ID, "path": next(iter(SAMPLES)), "query": "a"},
    "/assemble-context/calls": {"projectId": PROJECT_ID, "name": "lone_function"},
    "/assemble-context/file-summary": {"projectId": PROJECT_ID, "path": next(iter(SAMPLES))},
    **{f"/{name}": {} for name in INDEXERS.values()},
}


@pytest.fixture(scope="module")
def api(databases):
    with (
        databases.migrated() as database,
        FakeOpenAI() as provider,
        Api(database, max_agent_calls_per_minute=10**6, **provider.settings) as api,
    ):
        api.set_model("openai:small@384")
        load_sample(database)
        database.execute(
            "insert into projects values (%s, 'Fictional', %s)", [PROJECT_ID, SAMPLE_TEAM_USER_ID]
        )
        for path, content in (SAMPLES | {"lone.py": "def lone_function(): ...\n"}).items():
            database.execute(
                "insert into project_files (project_id, path, content) values (%s, %s, %s)",
                [PROJECT_ID, path, content],
            )
        api.wait_until_idle(timeout=200)
        yield api


@pytest.mark.timeout(300 + 5 * EXAMPLES)
@pytest.mark.parametrize("path", DOCUMENT["paths"])
def test_every_reply_is_a_documented_one_and_none_is_a_500(api, path):
    operation = schemathesis.openapi.from_dict(DOCUMENT)[path]["POST"]
    # An indexer lingers for most of a second after each valid call.
    is_indexer = path[1:] in INDEXERS.values()
    token = api.service_key if is_indexer else api.token(SAMPLE_TEAM_USER_ID)
    statuses, chance = set(), random.Random(path)

    def check(case):
        case.headers = {"Authorization": f"Bearer {token}"}
        response = case.call(base_url=api.url + PREFIX, timeout=60)
        assert response.status_code < 500, (case.body, response.text)
        case.validate_response(
            response, checks=[checks.status_code_conformance, checks.content_type_conformance]
        )
        # For a stream, the document describes each event's data; another test checks those.
        if "json" in response.headers["content-type"][0]:
            case.validate_response(response, checks=[checks.response_schema_conformance])
        statuses.add(response.status_code)

    @settings(
        max_examples=max(1, EXAMPLES // 6) if is_indexer else EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.tuples(*(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)))
    def send(cases):
        for case in cases:
            for name in sorted(KNOWN.keys() & case.body) if isinstance(case.body, dict) else ():
                if case.body[name] is not None and chance.random() < 0.8:
                    case.body[name] = chance.choice(KNOWN[name])
            check(case)

    send()
    if path in ACCEPTED:
        check(operation.Case(body=ACCEPTED[path], media_type="application/json"))
    # Refusals alone would have hidden everything behind them.
    assert 200 in statuses
