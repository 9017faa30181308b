"""Follows docs/guides/production.md on a project that has no functions of its own."""

import json
import re
import shlex
import subprocess
import sys

import httpx

from groundwell import Client
from groundwell.admin.doctor import delivery
from groundwell.resources import resource_path
from tests.support.commands import Shell
from tests.support.memos import AUTHOR, STRANGER, TABLE
from tests.support.providers import FakeOpenAI, Turn
from tests.support.served import Project, dockerfile, serving

STEPS = resource_path("docs", "guides", "production.md").read_text().split("\n## ")[1]
ROWS = """
insert into memos (client_no, subject, body, author) values
  (1, 'Order 7', 'The customer was given their money back.', %(author)s),
  (1, 'Parking', 'Visitors may use the north gate.', %(author)s),
  (1, 'Order 9', 'A refund was refused.', %(stranger)s)
"""


def test_from_a_project_to_a_search_and_an_answer(blank_database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    database, shell = blank_database, Shell()
    database.execute(TABLE)
    database.execute(ROWS, {"author": AUTHOR, "stranger": STRANGER})
    migrate, suggest, serve = re.findall(r"^ +groundwell (.*)", STEPS, re.MULTILINE)
    path, body = re.search(r"curl http://[^/]+(\S+).*?-d '(.*?)'", STEPS, re.DOTALL).groups()

    with Project(database) as project, FakeOpenAI() as chat:
        given = project.settings | {"database_url": database.url}
        named = re.findall(r"^ +GROUNDWELL_(\w+)=", STEPS, re.MULTILINE)
        settings = {name: given[name.lower()] for name in named}
        settings |= {name.upper(): value for name, value in chat.settings.items()}
        lines = [f"GROUNDWELL_{name}='{value}'\n" for name, value in settings.items()]
        (tmp_path / ".env").write_text("".join(lines))

        shell.run(migrate)
        database.execute(shell.run(suggest.partition(">")[0]))
        # The container's command as well, but kept on loopback.
        in_container = json.loads(dockerfile("CMD")[0])
        assert in_container[0] == serve.split()[0] == "serve"
        arguments = [*in_container[1:], *shlex.split(serve)[1:], "--host", "127.0.0.1"]
        token = project.keys.user_token(AUTHOR)
        with serving(shell, *arguments) as served, Client(served.url, token) as user:
            found = httpx.post(
                served.url + path,
                json=json.loads(body) | {"waitMs": 60_000},
                headers={"Authorization": f"Bearer {token}"},
                timeout=90,
                trust_env=False,
            ).json()
            # No word of the query is in this row, so the local model found it.
            assert "money back" in found["hits"][0]["text"]
            assert "refused" not in json.dumps(found)
            assert found["freshness"]["fresh"]

            chat.say(Turn("They got their money back [1]."))
            *events, done = user.ask_stream("Was there a refund?")
            assert "text" in {event.type for event in events}
            assert [citation.path for citation in done.reply.citations] == ["Order 7"]

            _, *check = json.loads(dockerfile("HEALTHCHECK")[0].partition("CMD")[2])
            port = served.url.rpartition(":")[2]
            subprocess.run([sys.executable, *check], env={"PORT": port}, check=True)

            # No cron runs here, and doctor would wait for the sweep.
            monkeypatch.setattr(delivery, "check_sweep", lambda *_: [])
            examined = shell.with_settings(functions_url=served.url).attempt(
                "doctor --env-file .env --timeout 30 --json"
            )
    statuses = {each["check"]: each["status"] for each in json.loads(examined.out)["checks"]}
    assert statuses["wake-up (knowledge)"] == statuses["round trip (knowledge)"] == "ok"
