"""The questions of `tasks.toml`. Both answers are counted by Groundwell's token estimator."""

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


def read() -> list[Task]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["task"]
    return [Task(**task) for task in listed]


def compare(client: Client, projects: Mapping[str, str], checkouts: Path) -> dict[str, object]:
    rows: list[dict[str, Any]] = []
    for task in read():
        answers = {
            "groundwell": _call(ToolContext(client, "code", projects[task.folder]), task),
            "ripgrep": _run(task.ripgrep, checkouts / task.folder),
            # As on a terminal, where each path is printed once.
            "ripgrepHeading": _run(f"{task.ripgrep} --heading", checkouts / task.folder),
        }
        scores = {name: _score(task, text) for name, text in answers.items()}
        rows.append({"question": task.question, "tool": task.tool, **scores})
    totals = {
        name: {figure: sum(row[name][figure] for row in rows) for figure in ("found", "tokens")}
        for name in answers
    }
    return {"tasks": rows, **totals}


def _call(context: ToolContext, task: Task) -> str:
    try:
        return tools_for("code")[task.tool].run(context, task.arguments).text
    except GroundwellError as error:
        return str(error)


def _run(command: str, folder: Path) -> str:
    words = shlex.split(command)
    done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace")


def _score(task: Task, answer: str) -> dict[str, int]:
    found = all(re.search(pattern, answer) for pattern in task.expected)
    return {"found": found, "tokens": estimate_tokens(answer)}
