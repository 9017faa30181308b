"""With no scope, the service key leaves out a table that has a scope column. Commands say so."""

import json

from tests.support.commands import hosted_shell
from tests.support.memos import AUTHOR, Memos


def test_a_miss_says_that_the_service_key_needs_a_scope(api, tmp_path):
    number = Memos(api).add("A lighthouse.")
    api.wait_until_idle()
    shell, table = hosted_shell(api), "--source public.memos"
    questions = tmp_path / "questions.jsonl"
    questions.write_text(json.dumps({"query": "lighthouse", "expected": [str(number)]}))

    assert "--scope all" in shell.run(f"search lighthouse {table}")
    assert "A lighthouse." in shell.run(f"search lighthouse {table} --scope all")
    assert "only unscoped tables" in shell.run(f"why lighthouse Memo {table}")
    assert "only unscoped tables" in " ".join(shell.run(f"eval {questions} {table}").split())
    hint = shell.error(f"source --source-id {number} --collection knowledge")["hint"]
    assert "only unscoped tables" in hint
    assert "title" not in hint

    assert "only unscoped tables" not in shell.run(f"why lighthouse Absent {table} --scope all")
    user = shell.with_settings(access_token=api.token(AUTHOR))
    assert "--scope all" not in user.run(f"search otter {table} --mode keyword")
