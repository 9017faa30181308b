"""Rows of the agency app, and requests for its recipes."""

from groundwell.resources import resource_path
from tests.support.sample import SAMPLE_CAMPAIGN_ID, SAMPLE_CONTRACT_ID

PARAMS = {
    "roadmap": {},
    "plan": {},
    "creative-brief": {"campaignId": SAMPLE_CAMPAIGN_ID},
    "ad-copy": {
        "campaignId": SAMPLE_CAMPAIGN_ID,
        "platform": "LinkedIn",
        "campaignInput": {"offer": "checklist", "variants": 3},
    },
    "weekly-analysis": {"periodStart": "2026-12-07", "periodEnd": "2026-12-13"},
}


def load_sample(database):
    database.execute(resource_path("sql", "apps", "agency", "sample.sql").read_bytes())


def add_contract(database, name):
    return str(database.value("insert into contracts (name) values (%s) returning id", [name]))


def add_member(database, contract_id, user_id, role):
    database.execute(
        "insert into contract_members (contract_id, user_id, role) values (%s, %s, %s)",
        [contract_id, user_id, role],
    )


def post_context(api, recipe, token=None, **fields):
    """Ask for a recipe, by default on the sample with params that suit it."""
    body = {"contractId": SAMPLE_CONTRACT_ID, "recipe": recipe, "params": PARAMS.get(recipe, {})}
    return api.post("assemble-context", body | fields, token)


def context(api, recipe, token=None, **fields):
    response = post_context(api, recipe, token, **fields)
    assert response.status_code == 200, response.text
    return response.json()
