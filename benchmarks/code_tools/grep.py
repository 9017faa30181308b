"""`grep_code` against ripgrep, on patterns that are made from the package's own lines."""

import json
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from groundwell.client import Client

_LARGEST_BUDGET = 100_000
_WORD = re.compile(r"[A-Za-z_]{4,}")
# `{a}` and `{b}` are two words of one line.
_SHAPES = (
    r"\b{a}\b",
    r"{a}.*{b}",
    r"^\s*(def|class) \w*{a}",
    r"({a}|{b})\([^)]*\)$",
    r"{a}[_.]?[a-z]{{2,5}}\W",
    r"[A-Z]\w+{a}|{b}\d+",
    r"""["']{a}[^"']*["']""",
    r"^ {{4,8}}{a}\s*=\s*\S+",
)


class Pattern(NamedTuple):
    text: str
    regex: bool
    ignore_case: bool


def compare(
    client: Client, project_id: str, package: Path, count: int, seed: int
) -> dict[str, object]:
    """Times are taken in turns, so that a busy machine slows all three alike."""
    indexed = _indexed_paths(client, project_id)
    times: dict[str, list[float]] = {"literal": [], "keyword": [], "ripgrep": []}
    different, line_count, outside = [], 0, 0
    for pattern in _patterns(package, count, random.Random(seed)):
        everywhere = _ripgrep_lines(package, pattern)
        theirs = {(path, line) for path, line in everywhere if path in indexed}
        line_count, outside = line_count + len(theirs), outside + len(everywhere - theirs)
        if _our_lines(client, project_id, pattern) != theirs:
            different.append(pattern)
        if not (pattern.regex or pattern.ignore_case):
            text = pattern.text
            times["literal"].append(_ms(partial(client.grep, text, project_id=project_id)))
            search = partial(client.search, text, project_id=project_id, mode="keyword")
            times["keyword"].append(_ms(search))
            times["ripgrep"].append(_ms(partial(_ripgrep, package, pattern, "--line-number")))
    return {
        "patterns": count,
        "different": different,
        "lines": line_count,
        "linesInFilesNotIndexed": outside,
        "medianMs": {name: round(statistics.median(taken)) for name, taken in times.items()},
    }


def _patterns(package: Path, count: int, lot: random.Random) -> Iterator[Pattern]:
    """Half are literal, and a fifth of all ignore case."""
    texts = (file.read_text() for file in sorted(package.rglob("*.py")))
    lines = [row.strip() for text in texts for row in text.split("\n") if _WORD.findall(row)[1:]]
    for number in range(count):
        line, ignore_case = lot.choice(lines), lot.random() < 0.2
        if number % 2:
            a, b = _WORD.findall(line)[:2]
            yield Pattern(lot.choice(_SHAPES).format(a=a, b=b), True, ignore_case)
        else:
            start = lot.choice([word.start() for word in _WORD.finditer(line)])
            yield Pattern(line[start : start + lot.randint(6, 30)], False, ignore_case)


def _indexed_paths(client: Client, project_id: str) -> set[str]:
    listed = client.files(project_id=project_id, budget=_LARGEST_BUDGET).files
    others = client.status(project_id=project_id, limit=100_000).documents
    return set(listed) - {each.path for each in others if each.state != "indexed"}


def _our_lines(client: Client, project_id: str, pattern: Pattern) -> set[tuple[str, int]]:
    found: list[tuple[str, int]] = []
    while True:
        reply = client.grep(
            pattern.text,
            project_id=project_id,
            regex=pattern.regex,
            ignore_case=pattern.ignore_case,
            offset=len(found),
            budget=_LARGEST_BUDGET,
        )
        found += [(match.path, match.line) for match in reply.matches]
        if not reply.omitted:
            return set(found)


def _ripgrep_lines(package: Path, pattern: Pattern) -> set[tuple[str, int]]:
    events = map(json.loads, _ripgrep(package, pattern, "--json").splitlines())
    matches = (event["data"] for event in events if event["type"] == "match")
    return {(match["path"]["text"], match["line_number"]) for match in matches}


def _ripgrep(package: Path, pattern: Pattern, output: str) -> bytes:
    flags = ["--fixed-strings"] * (not pattern.regex) + ["--ignore-case"] * pattern.ignore_case
    command = ["rg", "--no-config", "--hidden", output, *flags, "--regexp", pattern.text]
    done = subprocess.run(command, cwd=package, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr.decode())
    return done.stdout


def _ms(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)
