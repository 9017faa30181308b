"""The `index` command: its first run, and what later runs embed."""

import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.workshop import (
    DJANGO,
    HOSTED_MODEL,
    Workshop,
    django_files,
    folder_of,
    open_workshop,
)
from groundwell.engine.models.local import usable_cores
from groundwell.engine.models.providers import DEFAULT_LOCAL_MODEL
from groundwell.engine.models.spec import ModelSpec

_EDITS = 120
_FIRST_NAME = re.compile(r"\b(?!(?:class|def)\b)\w+|$")
_POLL_SECONDS = 0.25


def first_index(options: Options) -> Result:
    return _first_index(django_files(options.cache))


def first_index_sample(options: Options) -> Result:
    """Indexes every eighth file, for a quick look. Start-up is a larger share of this time."""
    return _first_index(dict(list(django_files(options.cache).items())[::8]))


def _first_index(files: dict[str, str]) -> Result:
    with open_workshop("local") as shop, folder_of(files) as folder, ThreadPoolExecutor() as pool:
        cpu_before, started = _cpu_seconds(shop), time.perf_counter()
        report = pool.submit(shop.product.command, "index", folder)
        keywords = 0.0
        # Record the last time that any document was pending, since the queue may run empty between
        # two batches of files.
        while not wait([report], _POLL_SECONDS).done:
            if shop.has_pending_documents():
                keywords = time.perf_counter() - started + _POLL_SECONDS
        report.result()
        seconds, cpu = time.perf_counter() - started, _cpu_seconds(shop) - cpu_before
        texts = [
            text
            for (text,) in shop.database.execute(
                """select distinct groundwell.embedded_text(context, content)
                from groundwell.chunk_texts join groundwell.chunks using (document_id, ordinal)
                join groundwell.vectors using (scope_id, text_hash)"""
            )
        ]
    bare = _run_bare_model(texts)
    ours = {"seconds": round(seconds, 1), "cpuSeconds": round(cpu, 1)}
    return Result(
        f"First index of {DJANGO}: {len(files):,} files, {len(texts):,} texts",
        [
            Target("time / the bare model's", seconds / bare["seconds"], "<=", 1.15),
            Target("share until searchable by keyword", keywords / seconds, "<=", 0.08),
        ],
        {"groundwell index": ours | {"keywordSeconds": round(keywords, 1)}, "bare model": bare},
    )


def _cpu_seconds(shop: Workshop) -> float:
    """The CPU time of the whole stack and the commands, with their children that have ended."""
    total = 0.0
    for process in (psutil.Process(), *shop.processes("supervisor")):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _run_bare_model(texts: list[str]) -> dict[str, float]:
    """Times the model alone: already loaded, on every core, and with no queue between texts."""
    from huggingface_hub import hf_hub_download

    from groundwell.engine.models.encoder import Encoder

    model = ModelSpec("local", DEFAULT_LOCAL_MODEL, 384)
    names = ("tokenizer.json", "onnx/model_quantized.onnx")
    encoder = Encoder(model, *(Path(hf_hub_download(model.name, name)) for name in names))
    cpu_before, started = time.process_time(), time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(encoder.encode, texts))
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "cpuSeconds": round(time.process_time() - cpu_before, 1),
    }


def edits(options: Options) -> Result:
    files = {
        path: text
        for path, text in django_files(options.cache).items()
        if 800 <= text.count("\n") <= 1200
    }
    chance = random.Random(0)
    with open_workshop(HOSTED_MODEL) as shop, folder_of(files) as folder:
        shop.product.command("index", folder)
        first = len(shop.provider.texts)
        shop.product.command("index", folder)
        unchanged = len(shop.provider.texts) - first
        counts = []
        for turn in range(_EDITS):
            path = chance.choice(sorted(files))
            edited = _edit_one_line(files[path], turn, chance)
            shop.provider.texts.clear()
            shop.database.execute(
                "update project_files set content = %s where path = %s", [edited, path]
            )
            shop.await_empty_queues()
            counts.append(len(shop.provider.texts))
            # Keep the edit, or the next edit of this file would also undo this one.
            files[path] = edited
    return Result(
        f"{_EDITS} one-line edits in {len(files)} files of 800 to 1,200 lines ({first} texts)",
        [
            Target("most texts for an edit", max(counts), "<=", 2),
            Target("texts, unchanged run", unchanged, "<=", 0),
        ],
        {
            "all edits": {
                "meanTexts": round(statistics.mean(counts), 2),
                "editsOverTwo": sum(count > 2 for count in counts),
            }
        },
    )


def _edit_one_line(text: str, turn: int, chance: random.Random) -> str:
    """Edits, adds or deletes a line at a random place, even if that breaks the file's syntax."""
    lines = text.splitlines(keepends=True)
    place = chance.choice([place for place, line in enumerate(lines) if line.strip()])
    line = lines[place]
    indent = line.removesuffix(line.lstrip())
    lines[place] = (
        f"{line.rstrip()}  # checked in review {turn}\n",
        f"{indent}# Checked in review {turn}.\n{line}",
        "",
        _FIRST_NAME.sub(rf"\g<0>{turn}", line, count=1),
    )[turn % 4]
    return "".join(lines)
