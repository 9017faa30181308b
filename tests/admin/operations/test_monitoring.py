"""What an operator can see, and what is pruned."""

import json

import psycopg
import pytest

from groundwell.tokens import estimate_tokens
from tests.support.api import wait_for
from tests.support.commands import hosted_shell
from tests.support.providers import Call


def test_depth_age_failures_and_tokens_are_in_sql_and_in_status(memos, openai):
    api, shell = memos.api, hosted_shell(memos.api)
    api.configure(**openai.settings, max_document_bytes=100)
    api.set_model(openai.spec)
    api.stop_functions()
    first = memos.add("The lighthouse keeper.")
    memos.add("Too long. " * 20)
    api.database.execute("select groundwell.sweep()")
    api.database.execute("update groundwell.jobs set queued_at = now() - interval '1 hour'")
    memos.edit(first, "The lighthouse keeper trims the lamp.")
    memos.add("Ferries leave at dawn.")

    code, knowledge = shell.json("status")["collections"]
    assert (code["pending"], code["oldestPendingSeconds"]) == (0, None)
    assert knowledge["pending"] == 3
    assert 3600 <= knowledge["oldestPendingSeconds"] < 3700

    api.resume_functions()
    api.wait_until_idle()
    code, knowledge = api.database.rows("select * from groundwell.collection_status order by name")
    assert (knowledge["pending"], knowledge["failed"]) == (0, 1)
    tokens = sum(map(estimate_tokens, openai.embedded))
    assert (code["tokens_embedded"], knowledge["tokens_embedded"]) == (0, tokens)
    shown = next(line for line in shell.run("status").splitlines() if line.startswith("knowledge"))
    assert shown.split()[-1] == str(tokens)

    api.database.execute("alter table memos rename body to text")
    assert "public.memos is broken" in shell.json("status")["collections"][1]["degraded"]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        api.database.as_service().execute("select * from groundwell.collection_status")


def test_a_streamed_answer_is_logged_with_its_stages_and_without_content(memos, openai, log):
    api = memos.api
    api.configure(**openai.settings)
    memos.add("The lighthouse keeper trims the lamp.", subject="Beacon")
    api.wait_until_idle()
    openai.say(Call("search_knowledge", {"query": "paraffin"}), "With scissors [1].")

    reply = api.post(
        "agent-handler", {"contractId": 1, "prompt": "How is a wick cut?", "stream": True}
    )

    assert "event: done" in reply.text
    request_id = reply.headers["X-Request-Id"]
    wait_for(lambda: any(request_id in line and '"request"' in line for line in log()))
    answer, request = (json.loads(line) for line in log() if request_id in line)
    assert (answer["event"], answer["steps"]) == ("answer", 2)
    assert {"retrieve", "chat", "tools", "rank"} <= set(request["stages"])
    assert request["ms"] >= request["stages"]["chat"]
    for private in ("lighthouse", "Beacon", "paraffin", "scissors", "wick", openai.key):
        assert private not in "".join(log())


def test_tidying_leaves_nothing_of_a_deleted_tenant_and_keeps_what_is_in_use(memos, openai):
    api, database = memos.api, memos.database
    api.configure(**openai.settings)
    api.set_model(openai.spec)
    memos.add("The lighthouse keeper.", client=1)
    memos.add("Ferries leave at dawn.", client=2)
    api.wait_until_idle()
    database.execute("delete from memos where client_no = 2")
    api.wait_until_idle()
    database.execute(
        """insert into groundwell.agent_calls
           values ('old', now() - interval '2 minutes', 1), ('recent', now(), 1);
           insert into cron.job_run_details (command, start_time, end_time) values
             ((select command from cron.job), now() - interval '2 days', now() - interval '2 days'),
             ((select command from cron.job), now() - interval '2 days', null),
             ((select command from cron.job), now(), now()),
             ('select theirs()', now() - interval '2 days', now() - interval '2 days')"""
    )

    database.execute("select groundwell.tidy()")
    assert (memos.count("scopes"), memos.count("vectors")) == (2, 2)
    database.execute("update groundwell.scopes set prune_at = prune_at - interval '1 hour'")
    with database.connect() as committing, committing.transaction():
        committing.execute("select groundwell.lock_models('knowledge', p_exclusive => false)")
        database.execute("select groundwell.tidy()")
        assert (memos.count("scopes"), memos.count("vectors")) == (2, 1)
    database.execute("select groundwell.tidy()")

    assert database.column("select scope_key from groundwell.scopes") == ["1"]
    assert database.column("select user_id from groundwell.agent_calls") == ["recent"]
    kept = database.column("select command from cron.job_run_details order by command")
    assert kept == [database.value("select command from cron.job"), "select theirs()"]
    memos.add("Ferries leave at dusk.", client=2)
    assert memos.texts("ferries", client=2) == ["Ferries leave at dusk."]
