"""Times indexing at 1x and 10x the input, with a fake model that answers at once."""

import ast
import itertools
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.workshop import HOSTED_MODEL, Workshop, django_files, open_workshop
from groundwell.errors import GroundwellError
from groundwell.settings import MEGABYTE

_CODE_CHARACTERS = 200_000
_DOCUMENT_CHARACTERS = 300_000
_SAMPLE_SECONDS = 0.1
_IDLE_SECONDS = 1.5

Write = Callable[[Workshop, int], None]
"""Stores that many times the input in a new scope."""


def more_files(options: Options) -> Result:
    files = dict(list(django_files(options.cache).items())[::6])

    def write(shop: Workshop, times: int) -> None:
        # A text is embedded with its path, so copies share no vector.
        copies = {f"{n}/{path}": text for n in range(times) for path, text in files.items()}
        shop.add_files(shop.new_scope("projects"), copies)

    return _scale(f"{len(files)} files, then ten times as many", write)


def larger_file(options: Options) -> Result:
    files = list(django_files(options.cache).values())[::6]
    source = "".join(_up_to(_CODE_CHARACTERS, files))

    def write(shop: Workshop, times: int) -> None:
        copies = "".join(_numbered(source, n) for n in range(times))
        shop.add_files(shop.new_scope("projects"), {"module.py": copies})

    return _scale(f"A {len(source) // 1000} KB Python file, then one ten times as large", write)


def larger_document(options: Options) -> Result:
    sections = [
        f"## {node.name}\n\n{docstring}\n\n"
        for text in django_files(options.cache).values()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        and (docstring := ast.get_docstring(node))
    ]
    source = "".join(_up_to(_DOCUMENT_CHARACTERS, sections))

    def write(shop: Workshop, times: int) -> None:
        shop.database.execute(
            "insert into compass_uploads (contract_id, path, content) values (%s, 'manual.md', %b)",
            [
                shop.new_scope("contracts"),
                "".join(_numbered(source, n) for n in range(times)).encode(),
            ],
        )

    return _scale(f"A {len(source) // 1000} KB document, then one ten times as large", write)


def _up_to(characters: int, texts: list[str]) -> Iterable[str]:
    totals = itertools.accumulate(map(len, texts))
    return (text for text, total in zip(texts, totals, strict=True) if total <= characters)


def _numbered(text: str, copy: int) -> str:
    """A copy with the same size and syntax, changed so that copies share hardly any chunk."""
    return re.sub(r"(?<=\bth)e\b|(?<=\bsel)f\b|(?<=[a-z])_(?=[a-z])", str(copy), text)


def _scale(title: str, write: Write) -> Result:
    with open_workshop(HOSTED_MODEL) as shop:
        _index(shop, write, 1)  # Imports and plans would pad the smaller side.
        before, large, after = (_index(shop, write, times) for times in (1, 10, 1))
    small = before | {"seconds": round((before["seconds"] + after["seconds"]) / 2, 2)}
    return Result(
        title,
        [
            Target("time, 10x / 1x", large["seconds"] / small["seconds"], "<=", 11),
            Target("workers' peak memory in MB", large["peakMb"], "<=", 512),
        ],
        {"1x": small, "10x": large},
    )


def _index(shop: Workshop, write: Write, times: int) -> dict[str, float]:
    def until_indexed() -> float:
        started = time.perf_counter()
        write(shop, times)
        shop.await_empty_queues()
        return time.perf_counter() - started

    time.sleep(_IDLE_SECONDS)
    shop.provider.texts.clear()
    peak = 0
    with ThreadPoolExecutor() as pool:
        seconds = pool.submit(until_indexed)
        while not wait([seconds], _SAMPLE_SECONDS).done:
            peak = max(peak, _workers_memory(shop))
    if shop.value("select count(*) from groundwell.documents where state = 'failed'"):
        raise GroundwellError("A document could not be indexed.")
    return {
        "seconds": round(seconds.result(), 2),
        "texts": len(shop.provider.texts),
        "peakMb": peak // MEGABYTE,
    }


def _workers_memory(shop: Workshop) -> int:
    """The memory of all the workers together, with their parser processes."""
    total = 0
    for process in shop.processes("indexers"):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
