"""Follows docs/guides/search-page.md."""

import json
import uuid

from tests.support.pages import as_shown, blocks_in, read_page

GUIDE = read_page("docs", "guides", "search-page.md")


def test_the_guides_page_and_functions_give_each_user_their_own_issues(api):
    api.database.execute("".join(blocks_in(GUIDE, "sql")))
    api.database.execute(
        """grant execute on function issues_by_posts, issues_with_tag, search_issue_list
        to authenticated"""
    )
    api.wait_until_idle()
    first = uuid.UUID("00000000-0000-4000-8000-000000000001")
    request, shown = map(json.loads, blocks_in(GUIDE, "json"))
    assert as_shown(api.rpc("match_rows", request, api.token(first)).json(), shown) == shown

    calls = {
        "issues_by_posts('depot')": [2],
        "issues_with_tag('refund', 'billing')": [1],
        "search_issue_list('refund')": [1, 2],
    }
    for call, expected in calls.items():
        query = f"select id from {call} order by id"
        assert api.database.as_user(first).column(query) == expected
        assert api.database.as_user(uuid.uuid4()).column(query) == []
