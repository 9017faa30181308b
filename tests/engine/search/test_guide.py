"""Follows docs/guides/your-own-tables.md, block by block."""

import json
import os
import re
import subprocess
import uuid

from tests.support.commands import hosted_shell
from tests.support.pages import as_shown, blocks, blocks_in, read_page

GUIDE = read_page("docs", "guides", "your-own-tables.md")


def test_each_request_of_the_guide_gets_the_reply_that_it_shows(api):
    manager = api.token(re.search(r"--user ([\w-]+)", GUIDE)[1])
    steps, replies = iter(blocks(GUIDE)), 0
    for language, text in steps:
        if language == "sql":
            api.database.execute(text)
        elif "curl " in text:
            variables = {"PATH": os.environ["PATH"], "API_URL": api.url, "TOKEN": manager}
            command = ["sh", "-c", text[text.index("curl ") :]]
            assert "Charged twice" in subprocess.check_output(command, env=variables, text=True)
        elif language == "sh":
            assert "Charged twice" in hosted_shell(api).run(text.removeprefix("groundwell "))
        else:
            request, shown = json.loads(text) | {"waitMs": 20_000}, json.loads(next(steps)[1])
            reply = api.post("assemble-context/search", request, manager).json()
            assert as_shown(reply, shown) == shown
            stranger = api.token(uuid.uuid4())
            assert api.post("assemble-context/search", request, stranger).json()["hits"] == []
            replies += 1
    assert replies == 4

    api.put_object("manuals", "till.txt", b"Hold the green button to restart.")
    request = {"query": "restart", "waitMs": 20_000}
    (hit,) = api.post("assemble-context/search", request, manager).json()["hits"]
    assert (hit["source"], hit["path"]) == ("storage.objects", "till.txt")

    definition, *_ = blocks_in(read_page("docs", "guides", "agent.md"), "sql")
    api.database.execute(definition)
    reply = api.post("agent-handler", {"agent": "help", "prompt": "refund"}, manager).json()
    assert reply["citations"][0]["path"] == "Late parcel"
