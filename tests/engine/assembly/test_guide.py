"""Follows docs/guides/your-own-tables.md, block by block."""

import json
import re
import uuid

from groundwell.resources import resource_path

GUIDE = resource_path("docs", "guides", "your-own-tables.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL)


def as_shown(actual, shown):
    """The reply with only the fields that the guide shows."""
    if isinstance(shown, dict):
        return {key: as_shown(actual[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [as_shown(*pair) for pair in zip(actual, shown, strict=True)]
    return actual


def test_the_guide_leads_from_existing_tables_to_the_reply_that_it_shows(api):
    for statements in blocks("sql"):
        api.database.execute(statements)
    request, shown = map(json.loads, blocks("json"))
    assert GUIDE.count("```") == 2 * (len(blocks("sql")) + 2)

    manager = api.token(re.search(r"--user ([\w-]+)", GUIDE)[1])
    assert as_shown(api.post("assemble-context", request, manager).json(), shown) == shown
    text = api.post("assemble-context", request | {"format": "markdown"}, manager).json()["text"]
    assert "### [2] `Credit`" in text

    other = api.post("assemble-context", request, api.token(uuid.uuid4())).json()
    assert (other["ticket"], other["relevantContext"]) == (None, [])

    for result, cause in [
        ("'[]'", "not return a JSON object"),
        ("""'{"manifest": 1}'""", "manifest"),
    ]:
        api.database.execute(
            "create or replace function support_reply(p_account_id bigint, p_ticket_id bigint)"
            f" returns jsonb language sql stable return {result}::jsonb"
        )
        assert cause in api.post("assemble-context", request).json()["error"]["message"]
