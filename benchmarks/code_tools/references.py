"""Checks that references and call traces account for every line in which ripgrep finds a name."""

import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from groundwell.api.code import Reference
from groundwell.client import Client
from groundwell.errors import ConflictError, NotFoundError
from groundwell.text.chunking.code.outline import module_path

_LARGEST_BUDGET = 1_000_000
_SHOWN = 25
# Patterns that find definitions to sample. They do not use Groundwell's parsers, so that a
# definition which those miss is noticed.
_DEFINITIONS = {
    "*.py": r"^\s*(?:async )?(?:def|class) ([A-Za-z]\w+)",
    "*.rb": r"^\s*(?:def (?:self\.)?|class )(\w+[?!]?)(?:[ (]|$)",
    "*.java": r"^\s*(?:public|private|protected) [\w<>\[\],.? ]+? (\w+)(?:\(| \{| ext| impl)",
    "*.{ts,tsx}": r"^export (?:default )?(?:async )?(?:function|class|const) (\w+)",
}
_TESTS = ("!**/test/**", "!**/tests/**", "!*.test.*")

Line = tuple[str, int]


class Symbol(NamedTuple):
    word: str
    place: Line


def compare(
    client: Client, project_id: str, folder: Path, count: int, seed: int
) -> dict[str, object]:
    """Compare references with ripgrep, and return the counts, with sample lines to check by
    reading.
    """
    lot = random.Random(seed)
    states = client.status(project_id=project_id, limit=100_000).documents
    unsearched = tuple(each.path for each in states if each.state != "indexed")
    counts: Counter[str] = Counter()
    faults: dict[str, list[str]] = defaultdict(list)
    samples: dict[str, list[list[str]]] = defaultdict(list)
    for symbol in lot.sample(_symbols(folder), count):
        texts = dict(_ripgrep(folder, "--word-regexp", "--fixed-strings", symbol.word))
        everything, _ = _references(client, project_id, symbol.word)
        within = getattr(everything.get(symbol.place), "within", None) or ""
        own_name = within if within.rpartition(".")[2] == symbol.word else symbol.word
        name = ".".join([*module_path(symbol.place[0]), own_name])
        listed, namesakes = _references(client, project_id, name)
        searched = {line for line in texts if not line[0].startswith(unsearched)}
        resolved = {line for line in searched & listed.keys() if listed[line].resolves_to}
        dismissed = searched - listed.keys()
        counts.update(
            lines=len(texts),
            listed=len(searched & listed.keys()),
            resolved=len(resolved),
            namesakes=min(namesakes, len(dismissed)),
            inFilesNotSearched=len(texts) - len(searched),
            lost=max(0, len(dismissed) - namesakes),
        )
        label = f"{own_name} ({symbol.place[0]}:{symbol.place[1]})"
        if len(dismissed) > namesakes:
            faults["symbolsWithLostLines"].append(label)
        if symbol.place not in listed or listed[symbol.place].kind:
            faults["definitionsNotFound"].append(label)
        elif not _trace_agrees(client, project_id, name, symbol, listed):
            faults["tracesThatDiffer"].append(label)
        for kind, lines in (("resolvedSample", resolved), ("namesakeSample", dismissed)):
            rows = [f"{label} at {p}:{n}: {texts[p, n].strip()[:120]}" for p, n in sorted(lines)]
            # Take at most two lines from each symbol, so that one common name does not fill the
            # sample.
            samples[kind].append(lot.sample(rows, min(2, len(rows))))
    pools = {kind: [row for rows in each for row in rows] for kind, each in samples.items()}
    drawn = {kind: lot.sample(rows, min(_SHOWN, len(rows))) for kind, rows in pools.items()}
    return {"symbols": count, **counts, **faults, **drawn}


def _symbols(folder: Path) -> list[Symbol]:
    """The definitions in the repository's main language: the one with the most of them."""
    by_language = [
        [
            Symbol(found[1], line)
            for line, text in _ripgrep(folder, *(f"--glob={g}" for g in (glob, *_TESTS)), pattern)
            if (found := re.match(pattern, text))
        ]
        for glob, pattern in _DEFINITIONS.items()
    ]
    most = max(by_language, key=len)
    return sorted(most)


def _references(client: Client, project_id: str, name: str) -> tuple[dict[Line, Reference], int]:
    """The listed lines, and how many others were counted as namesakes."""
    reply = client.references(name, project_id=project_id, budget=_LARGEST_BUDGET)
    places = {(place.path, place.line): place for place in (*reply.definitions, *reply.uses)}
    return places, reply.unrelated_count


def _trace_agrees(
    client: Client, project_id: str, name: str, symbol: Symbol, listed: dict[Line, Reference]
) -> bool:
    """Whether the trace lists each resolved call, and each line that is known by name only."""
    try:
        reply = client.calls(
            name, project_id=project_id, path=symbol.place[0], depth=1, budget=_LARGEST_BUDGET
        )
    except (ConflictError, NotFoundError):
        return False
    traced = {(call.path, line) for call in reply.calls for line in call.lines}
    traced |= {(place.path, place.line) for place in reply.unresolved}
    wanted = (
        line
        for line, use in listed.items()
        if use.kind == "call" or (use.kind and not use.resolves_to)
    )
    return traced.issuperset(wanted)


def _ripgrep(folder: Path, *arguments: str) -> Iterator[tuple[Line, str]]:
    command = ["rg", "--no-config", "--json", *arguments]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    for event in map(json.loads, done.stdout.splitlines()):
        if event["type"] == "match":
            match = event["data"]
            yield (match["path"]["text"], match["line_number"]), match["lines"].get("text", "")
