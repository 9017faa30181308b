"""`scripts/bench fuzz`: damages sample files at random, then reads and chunks them."""

import faulthandler
import io
import json
import random
import re
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from groundwell.errors import SkippedDocumentError, UnreadableDocumentError
from groundwell.settings import Settings
from groundwell.text.chunking.code import chunk_code
from groundwell.text.chunking.pieces import ChunkedDocument
from groundwell.text.chunking.prose import chunk_document
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.formats import Source, read_source
from groundwell.text.reading.reader import limits_of, read_document
from tests.support.code_samples import SAMPLES

_ROOT = Path(__file__).parents[1]
_SLOW_SECONDS = 10
_HUNG_SECONDS = 300
_SETTINGS = Settings()
_LIMITS = limits_of(_SETTINGS)
_VALUE = re.compile(rb'"[^"<>]*"|\d+')
_ODD_VALUES = [
    *(b'""', b'"-1"', b'"999999"', b"null", b"[]", b"{}", b"0", b"1e999", b"9" * 5000),
    *(rb'"\ud800"', rb'"\u0000"', b"&#0;", b"&#xD800;", b"\0", b"\r", b"\xff", b"\xef\xbb\xbf"),
    *("予算👩‍💻\u2028".encode(), b"[" * 1500, b"<b>" * 500),
]
# Fictional. The office formats are the files that the readers' tests use.
_TEXTS = {
    "a.md": "---\ntitle: Plan\n---\n# Plan\n\nFees rise.\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\n"
    "Terms\n=====\n\n```py\n# code\n```\n\n- one\n- two\n",
    "a.txt": "[00:01:05] Host: Shall we begin?\n[00:01:09] Guest: Yes.\n" * 4,
    "a.vtt": "WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v Host>Fees &amp; dates\n\nNOTE x\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nHello\n\n2\n00:00:02,000 --> 00:00:03,000\nBye\n",
    "a.csv": 'Channel,Fee,Note\nSearch,1200,"yes, renew"\nSocial,300,"two\nlines"\n',
    "a.html": '<html><meta charset="utf-8"><h1>Plan</h1><ol start="3"><li>Fees <b>rise</b></ol>'
    '<table><tr><th colspan="2">A<tr><td rowspan="2">1<td><img alt="Logo"></table><pre>x</pre>',
    "a.eml": "From: lead@example.com\nSubject: =?utf-8?q?Caf=C3=A9?=\n"
    "Date: Tue, 1 Dec 2026 10:00:00 +0000\nMIME-Version: 1.0\n"
    'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/plain; charset="utf-8"'
    '\n\nFees rise.\n--b\nContent-Disposition: attachment; filename="a.csv"\n'
    "Content-Transfer-Encoding: base64\n\nQSxCCjEsMgo=\n--b--\n",
    "data.json": '{"name": "Plan", "fees": [{"channel": "Search", "fee": 12.5}], "note": null}',
    "tiptap.json": '{"type": "doc", "content": [{"type": "heading", "attrs": {"level": 1},'
    ' "content": [{"type": "text", "text": "Plan"}]}, {"type": "orderedList", "attrs":'
    ' {"start": 2}, "content": [{"type": "listItem", "content": [{"type": "text", "text": "A"}]}]}'
    "]}",
    "quill.json": '{"ops": [{"insert": "Plan"}, {"insert": "\\n", "attributes": {"header": 1}}]}',
    "editor.json": '{"blocks": [{"type": "header", "data": {"text": "Plan", "level": 2}},'
    ' {"type": "table", "data": {"content": [["A", "B"], ["1", "2"]]}}]}',
}
_NOTEBOOK = '{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["def f():\\n", " pass"]}]}'


@dataclass
class Findings:
    outcomes: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def fuzz_documents(seed: int, cases: int) -> Findings:
    saved = (_ROOT / "tests" / "text" / "reading" / "libreoffice").iterdir()
    samples = {name: text.encode() for name, text in _TEXTS.items()}
    samples |= {path.name: path.read_bytes() for path in saved if path.suffix != ".md"}
    return _fuzz(_read_and_chunk, samples, seed, cases)


def fuzz_code(seed: int, cases: int) -> Findings:
    sql = (_ROOT / "sql" / "apps" / "code" / "10_projects.sql").read_text()
    texts = {**SAMPLES, "a.sql": sql, "a.ipynb": _NOTEBOOK, "a.md": _TEXTS["a.md"]}
    samples = {name: text.encode() for name, text in texts.items()}
    return _fuzz(lambda name, data: chunk_code(name, decode_text(data)), samples, seed, cases)


def _fuzz(
    chunk: Callable[[str, bytes], ChunkedDocument],
    samples: Mapping[str, bytes],
    seed: int,
    cases: int,
) -> Findings:
    findings = Findings()
    for case in range(cases):
        chance = random.Random(f"{seed} {case}")
        name = chance.choice(sorted(samples))
        data, started = _damage(samples[name], chance), time.process_time()
        try:
            fault = _flaw(chunk(name, data))
            findings.outcomes["indexed"] += 1
        except (SkippedDocumentError, UnreadableDocumentError) as error:
            # Text can always be read as text, so there this message hides a reader's crash.
            hidden = error.__cause__ if name in _TEXTS and "damaged" in error.message else None
            fault = f"refused after {hidden!r}" if hidden else None
            findings.outcomes[error.code] += 1
        except Exception as error:
            fault = f"raised {error!r}"
        if time.process_time() - started > _SLOW_SECONDS:
            fault = f"took over {_SLOW_SECONDS} seconds"
        if fault:
            findings.faults.append(f"Case {case}, {name}: {fault[:200]}")
    return findings


def _read_and_chunk(name: str, data: bytes) -> ChunkedDocument:
    # A child process for every case would be slow. Only PDFium is likely to need one.
    if name.endswith(".pdf"):
        return chunk_document(read_document(data, name, _SETTINGS), name)
    return chunk_document(read_source(Source(data, name, _LIMITS)), name)


def _flaw(document: ChunkedDocument) -> str | None:
    starts = [chunk.start for chunk in document.chunks]
    if [*starts, len(document.text)] != [0, *(chunk.end for chunk in document.chunks)]:
        return "its chunks do not tile its text"
    if any(not 0 <= (chunk.page or 0) < 2**31 for chunk in document.chunks):
        return "a page number does not fit its column"
    # Raises for a surrogate or a number that is not finite, which PostgreSQL would refuse.
    sent = json.dumps(asdict(document), ensure_ascii=False, allow_nan=False).encode()
    return "it holds a NUL" if rb"\u0000" in sent.replace(rb"\\", b"") else None


def _damage(data: bytes, chance: random.Random) -> bytes:
    """An archive is mostly damaged from within, since its checksums would catch anything else."""
    if not data.startswith(b"PK") or chance.random() < 0.1:
        return _mutate(data, chance)
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        victim = chance.choice([name for name in old.namelist() if name.endswith(".xml")])
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, _mutate(member, chance) if name == victim else member)
    return packed.getvalue()


def _mutate(original: bytes, chance: random.Random) -> bytes:
    data = bytearray(original)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        match chance.randrange(6):
            case 0:
                data[at : at + 1] = chance.randbytes(1)
            case 1:
                del data[at : at + chance.randint(1, 30)]
            case 2:
                data[at:at] = data[at : at + chance.randint(1, 60)] * chance.choice((1, 3, 200))
            case 3:
                data[at:at] = chance.choice(_ODD_VALUES)
            case _ if value := _VALUE.search(bytes(data), at):
                data[value.start() : value.end()] = chance.choice(_ODD_VALUES)
    return bytes(data)


def run(
    seed: Annotated[int, typer.Option(help="Fixes every case.")] = 1,
    cases: Annotated[int, typer.Option(min=1, help="For documents, and again for code.")] = 10_000,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Read and chunk damaged files: each must be indexed soundly or refused with a reason."""
    faulthandler.dump_traceback_later(_HUNG_SECONDS + cases / 5, exit=True)
    results = {"documents": fuzz_documents(seed, cases), "code": fuzz_code(seed, cases)}
    if as_json:
        print(json.dumps({name: vars(found) for name, found in results.items()}, indent=2))
    else:
        for name, found in results.items():
            outcomes = ", ".join(f"{count:,} {kind}" for kind, count in found.outcomes.items())
            print(f"{name}: {outcomes}; {len(found.faults):,} faults", *found.faults, sep="\n  ")
    raise typer.Exit(any(found.faults for found in results.values()))
