"""What each of the five recipes always includes."""

import uuid

import pytest

from tests.support.agency import PARAMS, add_contract, add_member, context, post_context
from tests.support.sample import SAMPLE_CAMPAIGN_ID, SAMPLE_CONTRACT_ID

KEYS = {
    "roadmap": {"contract", "currentRoadmap", "research", "points", "performance", "campaigns"},
    "plan": {"contract", "currentRoadmap", "research", "budgetAllocation"},
    "creative-brief": {"currentPlan", "campaign", "personas", "budgetAndTimeline"},
    "ad-copy": {"creativeBrief", "campaignInput", "personas", "platformSpecs"},
    "weekly-analysis": {"performance", "previousAnalysis", "spend", "points"},
}
SEARCH_CAMPAIGN_ID = SAMPLE_CAMPAIGN_ID[:-1] + "2"


def records(api, recipe, **fields):
    return context(api, recipe, topics=[], **fields)


def test_the_five_recipes_are_listed_with_their_params(sample_api):
    listed = sample_api.post("assemble-context/recipes", {}).json()["recipes"]
    assert {r["name"]: [p["name"] for p in r["params"]] for r in listed} == {
        name: list(params) for name, params in PARAMS.items()
    }


@pytest.mark.parametrize("recipe", KEYS)
def test_a_recipe_has_exactly_its_keys_and_the_sample_fills_them(sample_api, recipe):
    reply = records(sample_api, recipe)
    assert set(reply) == KEYS[recipe] | {"relevantContext", "manifest", "freshness"}
    assert reply["manifest"]["missing"] == reply["relevantContext"] == []
    assert {entry["name"] for entry in reply["manifest"]["included"]} == KEYS[recipe]


def test_roadmap_has_the_latest_roadmap_the_points_and_the_active_campaigns(sample_api):
    reply = records(sample_api, "roadmap")
    assert reply["contract"]["channels"] == ["linkedin", "search", "display"]
    assert reply["contract"]["monthlyBudget"] == 15000
    assert reply["currentRoadmap"]["version"] == 2
    assert reply["currentRoadmap"]["content"].startswith("# Direction\n\nMove from broad awareness")
    assert reply["research"]["title"] == "Cold chain market research"

    trend = reply["points"].pop("trend")
    # The void invoice and the cancelled task count for nothing.
    assert reply["points"] == {
        "purchased": 600,
        "credited": 20,
        "delivered": 70 + 85 + 95 + 110 + 105 + 40,
        "balance": 115,
        "working": 60,
        "available": 55,
    }
    assert [month["utilizationPercent"] for month in trend] == [70, 85, 95, 110, 105, 40]

    assert [(c["name"], c["results"]["leads"]) for c in reply["campaigns"]] == [
        ("Audit-ready fleets", 61 * 2 + 20 * 3),
        ("Cold chain search", 81 * 3),
    ]
    performance = reply["performance"]
    assert (performance["periodStart"], performance["periodEnd"]) == ("2026-09-22", "2026-12-20")
    assert performance["totals"]["spend"] == 9 * 100 + 61 * 290 + 20 * 330 + 81 * 140


def test_plan_has_the_budgets_that_have_not_ended(sample_api):
    reply = records(sample_api, "plan")
    assert reply["currentRoadmap"]["title"] == "Roadmap, fourth quarter"
    assert [(b["channel"], b["amount"]) for b in reply["budgetAllocation"]] == [
        ("linkedin", 27600),
        ("search", 13800),
    ]


def test_creative_brief_has_the_plan_and_personas_of_its_own_campaign(sample_api):
    reply = records(sample_api, "creative-brief")
    assert reply["currentPlan"]["title"] == "LinkedIn plan"
    assert reply["campaign"]["objective"].startswith("Win 180 demo requests")
    names = [persona["name"] for persona in reply["personas"]]
    assert names == ["Quality and compliance lead", "Fleet operations manager"]
    assert reply["budgetAndTimeline"] == {
        "startsOn": "2026-10-01",
        "endsOn": "2026-12-31",
        "budget": 27600,
        "spent": 24290,
        "remaining": 3310,
    }
    other = records(sample_api, "creative-brief", params={"campaignId": SEARCH_CAMPAIGN_ID})
    assert other["currentPlan"]["title"] == "Search plan"


def test_ad_copy_has_its_campaigns_brief_and_its_platforms_limits(sample_api):
    reply = records(sample_api, "ad-copy")
    assert reply["creativeBrief"]["title"] == "Brief: Audit-ready fleets"
    assert reply["campaignInput"] == {"offer": "checklist", "variants": 3}
    assert reply["platformSpecs"]["specs"]["characters"]["headline"] == 70
    params = {"campaignId": SEARCH_CAMPAIGN_ID, "platform": "radio"}
    missing = records(sample_api, "ad-copy", params=params)["manifest"]["missing"]
    assert set(missing) == {"creativeBrief", "campaignInput", "platformSpecs"}


def test_weekly_analysis_has_the_periods_figures_and_the_analysis_before_it(sample_api):
    reply = records(sample_api, "weekly-analysis")
    assert reply["performance"]["totals"] == {
        "impressions": 7 * 5900 + 2 * 40 * 28,
        "clicks": 7 * 86 + 2 * 28,
        "leads": 42,
        "spend": 3290,
        "clickRatePercent": 1.51,
        "costPerLead": 78.33,
    }
    assert reply["performance"]["previousPeriod"]["spend"] == 290 + 6 * 330 + 7 * 140
    assert reply["previousAnalysis"]["title"] == "Analysis, week to 6 December"
    assert reply["spend"] == {
        "budget": 3150,
        "actual": 3290,
        "overBudgetBy": 140,
        "byChannel": [
            {"channel": "linkedin", "budget": 7 * 300, "actual": 7 * 330},
            {"channel": "search", "budget": 7 * 150, "actual": 7 * 140},
        ],
    }
    assert (reply["points"]["deliveredInPeriod"], reply["points"]["balance"]) == (40, 115)


def test_the_later_of_two_minimal_rows_in_one_statement_is_the_current_one(sample_api):
    contract = add_contract(sample_api.database, "Minimal")
    sample_api.database.execute(
        """insert into compass_deliverables (contract_id, type, content)
           select %s, 'roadmap', 'v' || n from generate_series(1, 50) as n""",
        [contract],
    )
    assert records(sample_api, "plan", contractId=contract)["currentRoadmap"]["content"] == "v50"


@pytest.mark.parametrize("recipe", KEYS)
def test_a_contract_with_only_a_name_and_uploads_gets_passages_and_nulls(sample_api, recipe):
    contract = add_contract(sample_api.database, "Uploads")
    sample_api.database.execute(
        "insert into compass_uploads (contract_id, path, source_type, content)"
        " values (%s, 'call.txt', 'a type of our own', %s)",
        [contract, b"The client gave feedback on strategy, performance and the creative."],
    )
    params = {k: str(uuid.uuid4()) if k == "campaignId" else v for k, v in PARAMS[recipe].items()}
    reply = context(sample_api, recipe, contractId=contract, params=params, waitMs=20_000)
    absent = KEYS[recipe] - {"contract", "campaignInput", "platformSpecs"}
    assert set(reply["manifest"]["missing"]) == absent
    assert all(reply[key] is None for key in absent)
    assert [passage["path"] for passage in reply["relevantContext"]] == ["call.txt"]


def upload(api, contract, path, kind, content, team_only=False):
    api.database.execute(
        "insert into compass_uploads"
        " (contract_id, path, source_type, content, team_only, created_at)"
        " values (%s, %s, %s, %s, %s, '2026-12-01')",
        [contract, path, kind, content, team_only],
    )


@pytest.mark.parametrize(
    ("recipe", "key", "kind"),
    [
        ("roadmap", "currentRoadmap", "roadmap"),
        ("plan", "research", "research"),
        ("creative-brief", "currentPlan", "plan"),
        ("ad-copy", "creativeBrief", "creative-brief"),
        ("weekly-analysis", "previousAnalysis", "analysis"),
    ],
)
def test_an_upload_of_a_records_type_fills_it_with_its_text(sample_api, recipe, key, kind):
    contract = add_contract(sample_api.database, "Uploaded records")
    upload(sample_api, contract, "q3.html", kind, b"<html><body><p>Win couriers.</p></body></html>")
    params = {k: str(uuid.uuid4()) if k == "campaignId" else v for k, v in PARAMS[recipe].items()}
    reply = context(
        sample_api, recipe, contractId=contract, params=params, query="couriers", waitMs=20_000
    )
    assert (reply[key]["title"], reply[key]["content"]) == ("q3.html", "Win couriers.")
    assert reply["relevantContext"] == []


def test_an_upload_is_no_record_for_one_who_cannot_see_it_or_beside_a_deliverable(sample_api):
    contract, client = add_contract(sample_api.database, "Both"), uuid.uuid4()
    add_member(sample_api.database, contract, client, "client")
    upload(sample_api, contract, "draft.txt", "roadmap", b"Uploaded.", team_only=True)

    def roadmap(token=None):
        fields = {"contractId": contract, "topics": [], "waitMs": 20_000}
        return context(sample_api, "roadmap", token, **fields)["currentRoadmap"]

    assert roadmap()["content"] == "Uploaded."
    assert roadmap(sample_api.token(client)) is None
    sample_api.database.execute(
        "insert into compass_deliverables (contract_id, type, content)"
        " values (%s, 'roadmap', 'Delivered.')",
        [contract],
    )
    assert roadmap()["content"] == "Delivered."


@pytest.mark.parametrize("recipe", ["creative-brief", "ad-copy"])
def test_a_campaign_of_another_contract_is_refused(sample_api, recipe):
    other = add_contract(sample_api.database, "Other")
    unknown = PARAMS[recipe] | {"campaignId": str(uuid.uuid4())}
    for fields in ({"contractId": other}, {"contractId": SAMPLE_CONTRACT_ID, "params": unknown}):
        response = post_context(sample_api, recipe, **fields)
        assert response.status_code == 404
        assert "This contract has no campaign" in response.json()["error"]["message"]
