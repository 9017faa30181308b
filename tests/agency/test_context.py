"""The recipes' searches, and what a request and its caller change about a payload."""

import json
import re
import uuid

import pytest

from groundwell.client import Client
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.tool import ToolContext
from groundwell.tokens import estimate_tokens
from tests.support.agency import PARAMS, add_contract, context, post_context
from tests.support.sample import (
    SAMPLE_CLIENT_USER_ID,
    SAMPLE_CONTRACT_ID,
    SAMPLE_TEAM_USER_ID,
)

# For each search topic, the document of the sample that answers it.
PLANTED = {
    "roadmap": {
        "strategy-changes": "Quarterly review",
        "direction-feedback": "On the fourth-quarter roadmap",
        "new-priorities": "Vaccine couriers",
        "post-mortems": "Post-mortem: Summer retargeting",
        "competitive-landscape": "Competitor pricing",
    },
    "plan": {
        "tactics": "Delivery call",
        "past-plan-performance": "Third-quarter plan in hindsight",
        "client-preferences": "On how we work",
        "team-capacity": "Staffing for January",
    },
    "creative-brief": {
        "brand-feedback": "On the brand",
        "past-brief-performance": "What the summer brief taught us",
        "tone-and-voice": "On tone",
        "competitor-creative": "Competitor visuals",
    },
    "ad-copy": {
        "winning-ads": "Headline test",
        "creative-feedback": "On the November ads",
        "competitor-ads": "Competitor advertising",
        "brand-voice": "Messaging guide",
    },
    "weekly-analysis": {
        "watch-list": "To watch before the holidays",
        "client-concerns": "On lead quality",
        "strategic-goals": "Goals for the year",
        "historical-trends": "Seasonality",
    },
}
TEAM_ONLY = ["Staffing for January", "motion designer", "Renewal risk", "another agency"]


def paths(reply):
    return [passage["path"] for passage in reply["relevantContext"]]


@pytest.mark.parametrize("recipe", PLANTED)
def test_each_topic_brings_its_planted_passage_when_there_is_room_for_few(sample_api, recipe):
    records = context(sample_api, recipe, topics=[])["manifest"]["tokens"]
    reply = context(sample_api, recipe, budget=records + 2400)
    found = {(passage["topic"], passage["path"]) for passage in reply["relevantContext"]}
    assert found >= PLANTED[recipe].items()
    assert len(found) < 15


def test_a_past_weeks_analysis_favours_that_week_over_later_ones(sample_api):
    contract = add_contract(sample_api.database, "Analysed late")
    sample_api.database.execute(
        """insert into compass_notes (contract_id, title, created_at, content)
           select %s, to_char(day, 'FMMonth'), day, topic || md5(day || topic)
           from unnest('{2026-01-07,2026-03-08 18:00,2026-06-10}'::timestamptz[]) day,
             unnest(array['Risks to watch and monitor: ', 'Client concerns, worries: ']) topic""",
        [contract],
    )
    week = {"periodStart": "2026-03-02", "periodEnd": "2026-03-08"}
    for topic in ("watch-list", "client-concerns"):
        fields = {"contractId": contract, "params": week, "topics": [topic], "waitMs": 30_000}
        assert paths(context(sample_api, "weekly-analysis", **fields)) == ["March", "January"]


def test_no_passage_repeats_a_record_or_comes_from_an_older_roadmap(sample_api):
    query = "roadmap direction awareness market"
    documents = {"Roadmap, third quarter", "Roadmap, fourth quarter", "Cold chain market research"}
    assert documents <= set(paths(context(sample_api, None, query=query)))
    assert not documents & set(paths(context(sample_api, "roadmap", query=query)))


def test_many_old_versions_do_not_crowd_out_the_one_note(sample_api):
    contract = add_contract(sample_api.database, "Revised often")
    sample_api.database.execute(
        """with roadmaps as (
             insert into compass_deliverables (contract_id, type, content)
             select %(id)s, 'roadmap', 'New priorities and market shifts: ' || md5(n::text)
             from generate_series(1, 30) as n)
           insert into compass_notes (contract_id, content) values (%(id)s, 'A smaller market.')""",
        {"id": contract},
    )
    reply = context(sample_api, "roadmap", contractId=contract, budget=1000, waitMs=30_000)
    assert [passage["text"] for passage in reply["relevantContext"]] == ["A smaller market."]


@pytest.mark.parametrize("format", ["json", "markdown"])
def test_a_clients_payload_holds_no_team_only_note(sample_api, format):
    def payloads(user):
        fields = {"query": "staffing and renewal risk", "format": format}
        return [
            json.dumps(context(sample_api, r, sample_api.token(user), **fields)) for r in PARAMS
        ]

    for team, client in zip(
        *map(payloads, [SAMPLE_TEAM_USER_ID, SAMPLE_CLIENT_USER_ID]), strict=True
    ):
        assert all(words in team for words in TEAM_ONLY)
        assert not any(words in client for words in TEAM_ONLY)
        assert json.loads(client)["relevantContext"]


@pytest.mark.parametrize("recipe", PARAMS)
def test_a_stranger_cannot_tell_a_contract_from_none(sample_api, recipe):
    stranger = sample_api.token(uuid.uuid4())
    reply = context(sample_api, recipe, stranger, query="roadmap")
    nothing = str(uuid.uuid4())
    params = {k: nothing if k == "campaignId" else v for k, v in PARAMS[recipe].items()}
    assert reply == context(
        sample_api, recipe, stranger, query="roadmap", contractId=nothing, params=params
    )
    assert {entry["name"] for entry in reply["manifest"]["included"]} <= {"campaignInput"}


def test_a_query_alone_needs_no_recipe(sample_api):
    reply = context(sample_api, None, query="penguins")
    assert set(reply) == {"relevantContext", "manifest", "freshness"}
    assert [(p["path"], p["topic"]) for p in reply["relevantContext"]] == [
        ("On the brand", "query")
    ]


@pytest.mark.parametrize("budget", [1900, 2600, 12_000])
def test_the_manifest_counts_the_reply_as_it_is_sent(sample_api, budget):
    reply = context(sample_api, "roadmap", budget=budget)
    manifest, _ = reply.pop("manifest"), reply.pop("freshness")
    sent = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    assert estimate_tokens(sent) == manifest["tokens"] <= manifest["budget"] == budget


def test_markdown_numbers_the_passages_and_holds_its_text_to_the_budget(sample_api):
    reply = context(sample_api, "roadmap", format="markdown", budget=2500)
    assert estimate_tokens(reply["text"]) == reply["manifest"]["tokens"] <= 2500
    sources = re.findall(r"^### \[(\d+)\] `(.*)`$", reply["text"], re.MULTILINE)
    assert sources == [(str(n), path) for n, path in enumerate(paths(reply), 1)] != []
    assert "        Move from broad awareness" in reply["text"]


@pytest.mark.parametrize(
    ("arguments", "budget"), [({"recipe": "roadmap"}, 2500), ({"query": "client ads plan"}, 1000)]
)
def test_the_tool_numbers_on_from_earlier_passages(sample_api, arguments, budget):
    with Client(sample_api.url, sample_api.service_key) as client:
        place = ToolContext(client, "knowledge", SAMPLE_CONTRACT_ID, first_number=41)
        tool = tools_for("knowledge")["assemble_context"]
        output = tool.run(place, arguments | {"budget": budget})
    sources = re.findall(r"^### \[(\d+)\] `(.*)`$", output.text, re.MULTILINE)
    assert sources == [(str(passage.number), passage.path) for passage in output.passages]
    assert output.passages[0].number == 41
    assert estimate_tokens(output.text) <= budget
    assert output.text.endswith("\n\nIndex: up to date.")
    if "recipe" in arguments:
        assert re.search(r"^Left out, .* \d+ passages?\.", output.text, re.MULTILINE)


def test_a_tight_budget_cuts_sections_and_a_tighter_one_is_refused(sample_api):
    whole = context(sample_api, "roadmap", topics=[])
    reply = context(sample_api, "roadmap", budget=whole["manifest"]["tokens"] - 60)
    cuts = [entry for entry in reply["manifest"]["dropped"] if entry["kind"] == "record"]
    assert cuts
    assert all(f"# {cut['section']}" not in reply[cut["name"]]["content"] for cut in cuts)
    assert reply["points"] == whole["points"]

    refusal = post_context(sample_api, "roadmap", budget=300)
    assert refusal.status_code == 422
    assert re.search(r"points \d+", refusal.json()["error"]["message"])


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"recipe": "road-map"}, 404, "Choose from: ad-copy, creative-brief, plan, roadmap"),
        ({"recipe": None}, 400, "a recipe, a query or both"),
        ({"recipe": "ad-copy", "params": {}}, 400, "needs the param campaignId"),
        ({"recipe": "creative-brief", "params": {"campaignId": 7}}, 400, "of type uuid"),
        ({"params": {"quarter": 2}}, 400, "It takes no params"),
        ({"params": {"quarter": "\0"}}, 400, "NUL"),
        ({"topics": ["gossip"]}, 400, "Its topics are: strategy-changes"),
        ({"budget": 0}, 400, "budget"),
        ({"contractId": "Acme"}, 400, "contractId to be of type uuid"),
        (
            {"contractId": None, "projectId": SAMPLE_CONTRACT_ID},
            400,
            "give contractId, not projectId",
        ),
        (
            {
                "recipe": "weekly-analysis",
                "params": {"periodStart": "2026-12-13", "periodEnd": "2026-12-07"},
            },
            400,
            "on or after periodStart",
        ),
    ],
)
def test_a_bad_request_is_told_its_cause(sample_api, fields, status, cause):
    response = post_context(sample_api, **{"recipe": "roadmap", **fields})
    assert response.status_code == status
    assert cause in response.text


def test_a_caller_who_is_not_signed_in_is_refused(sample_api):
    assert post_context(sample_api, "roadmap", sample_api.anon_key).status_code in (401, 403)
