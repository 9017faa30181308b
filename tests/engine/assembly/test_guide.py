"""Follows docs/guides/first-recipe.md, block by block."""

import json
import re
import uuid

import pytest

from tests.support.commands import hosted_shell
from tests.support.pages import as_shown, blocks, blocks_in, read_page

GUIDE = read_page("docs", "guides", "first-recipe.md")
BEFORE = blocks_in(read_page("docs", "guides", "your-own-tables.md"), "sql")


@pytest.mark.parametrize("before", [BEFORE[:1], BEFORE], ids=["its tables", "all of it"])
def test_the_guide_leads_from_the_one_before_to_the_reply_that_it_shows(api, before):
    for statements in [*before, *blocks_in(GUIDE, "sql")]:
        api.database.execute(statements)
    request, shown = map(json.loads, blocks_in(GUIDE, "json"))
    assert {language for language, _ in blocks(GUIDE)} == {"sql", "json"}

    manager = api.token(re.search(r"--user ([\w-]+)", GUIDE)[1])
    assert as_shown(api.post("assemble-context", request, manager).json(), shown) == shown
    text = api.post("assemble-context", request | {"format": "markdown"}, manager).json()["text"]
    assert "### [2] `Late parcel`" in text
    command = re.search(r"`groundwell (context .*?)`", GUIDE)[1]
    assert "Late parcel" in hosted_shell(api).run(command)

    other = api.post("assemble-context", request, api.token(uuid.uuid4())).json()
    assert (other["ticket"], other["relevantContext"]) == (None, [])

    for result, cause in [
        ("'[]'", "not return a JSON object"),
        ("""'{"manifest": 1}'""", "manifest"),
    ]:
        api.database.execute(
            "create or replace function support_reply(p_customer_id bigint, p_ticket_id bigint)"
            f" returns jsonb language sql stable return {result}::jsonb"
        )
        assert cause in api.post("assemble-context", request).json()["error"]["message"]
