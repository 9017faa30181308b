"""Answers the questions of `tasks.toml` with Groundwell and with ripgrep, and counts the tokens."""

import re
import shlex
import subprocess
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from groundwell.client import Client
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.tool import ToolContext
from groundwell.errors import GroundwellError
from groundwell.tokens import estimate_tokens


class Task(NamedTuple):
    folder: str
    question: str
    ripgrep: str
    tool: str
    arguments: dict[str, Any]
    expected: list[str]
    read: dict[str, Any] | None = None
    """Lines that the agent must also read, whose tokens are added unless the answer shows them."""


def read() -> list[Task]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["task"]
    return [Task(**task) for task in listed]


def compare(client: Client, projects: Mapping[str, str], checkouts: Path) -> dict[str, object]:
    rows: list[dict[str, Any]] = []
    for task in read():
        context, folder = (
            ToolContext(client, "code", projects[task.folder]),
            checkouts / task.folder,
        )
        ours = theirs = ""
        if task.read:
            path, (first, last) = task.read["path"], task.read["lines"]
            span = {"file_path": path, "start_line": first, "end_line": last}
            ours = _call(context, "read_source", span)
            theirs = _run(f"sed -n {first},{last}p {path}", folder)
        scores = {
            "groundwell": _score(task, _call(context, task.tool, task.arguments), ours),
            "ripgrep": _score(task, _run(task.ripgrep, folder), theirs),
            # Also count ripgrep's terminal format, which prints each path once.
            "ripgrepHeading": _score(task, _run(f"{task.ripgrep} --heading", folder), theirs),
        }
        rows.append({"question": task.question, "tool": task.tool, **scores})
    totals = {
        name: {figure: sum(row[name][figure] for row in rows) for figure in ("found", "tokens")}
        for name in scores
    }
    return {"tasks": rows, **totals}


def _call(context: ToolContext, tool: str, arguments: dict[str, Any]) -> str:
    try:
        return tools_for("code")[tool].run(context, arguments).text
    except GroundwellError as error:
        return str(error)


def _run(command: str, folder: Path) -> str:
    words = shlex.split(command)
    done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace")


def _score(task: Task, answer: str, lines_to_read: str) -> dict[str, int]:
    found = all(re.search(pattern, answer) for pattern in task.expected)
    if task.read and not re.search(task.read["unless"], answer):
        answer += lines_to_read
    return {"found": found, "tokens": estimate_tokens(answer)}
