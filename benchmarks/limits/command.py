"""`scripts/bench limits`."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from benchmarks.limits import files
from benchmarks.product import Product, working_folder
from groundwell.admin.database import connect
from groundwell.client import Client
from groundwell.errors import GroundwellError
from groundwell.local.home import Home
from groundwell.settings import MEGABYTE, PREFIX, Settings

_REFUSAL_SECONDS = 10
_REFUSAL_MEGABYTES = 512
# What a deployment gives each indexer.
_INDEXER_MEGABYTES = 2048
_ADD_CODE = """with scope as (insert into projects (name) values (%(name)s) returning id)
  insert into project_files (project_id, path, content)
  select id, %(name)s, convert_from(%(data)b, 'UTF8') from scope returning project_id::text"""
_ADD_DOCUMENT = """with scope as (insert into contracts (name) values (%(name)s) returning id)
  insert into compass_uploads (contract_id, path, source_type, content)
  select id, %(name)s, 'upload', %(data)b from scope returning contract_id::text"""


@dataclass(frozen=True)
class Case:
    name: str
    setting: str
    make: Callable[[int], bytes]
    excess: int = 1

    @property
    def limit(self) -> int:
        return int(getattr(Settings(), self.setting))

    @property
    def collection(self) -> str:
        return "code" if self.setting == "max_code_bytes" else "knowledge"

    def scope(self, key: str) -> Any:
        return {"project_id" if self.collection == "code" else "contract_id": key}


CASES = [
    Case("large.py", "max_code_bytes", files.code),
    Case("large.pdf", "max_pdf_pages", files.pdf),
    Case("large.html", "max_document_bytes", files.html),
    Case("large.md", "max_document_bytes", files.markdown),
    Case("large.docx", "max_unpacked_bytes", files.docx, excess=MEGABYTE),
    Case("large.xlsx", "max_unpacked_bytes", files.xlsx, excess=MEGABYTE),
]


@dataclass(frozen=True)
class Outcome:
    file: str
    size: str
    passed: bool
    seconds: float
    cpu_seconds: float
    """Of the indexers and their children, and not of the database."""
    peak_megabytes: int
    detail: str


class MemoryCap:
    """Ends the indexers' process, as a cloud would, if it and its children pass the cap."""

    def __init__(self, home: Path, megabytes: int) -> None:
        self._process = psutil.Process(Home(home).lock("indexers").holder() or -1)
        self._cap = megabytes
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.peak = 0
        self.cpu_seconds = 0.0

    def __enter__(self) -> "MemoryCap":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    @property
    def held(self) -> bool:
        return self.peak <= self._cap

    def _watch(self) -> None:
        cpu_before = _cpu_seconds(self._process)
        while self.held and not self._ended.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                tree = [self._process, *self._process.children(recursive=True)]
                self.peak = max(self.peak, sum(p.memory_info().rss for p in tree) // MEGABYTE)
                self.cpu_seconds = round(_cpu_seconds(self._process) - cpu_before, 1)
        if not self.held:
            self._process.kill()


def _cpu_seconds(process: psutil.Process) -> float:
    """With the children that it has, and those that it had."""
    tree = [process, *process.children(recursive=True)]
    return float(sum(sum(member.cpu_times()[:4]) for member in tree))


def run(
    only: Annotated[list[str] | None, typer.Option(help="A format, such as pdf.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Check that files over each limit are refused quickly, and that files at it are indexed."""
    cases = [case for case in CASES if not only or case.name.partition(".")[2] in only]
    if not cases:
        raise typer.BadParameter("Give py, pdf, docx, html, md or xlsx.", param_hint="--only")
    outcomes = []
    with working_folder(None) as folder:
        product = Product(folder / "home", "none")
        with product.running() as client:
            # Refusals first, while the process has not grown.
            for check in (_over_the_limit, _at_the_limit):
                for case in cases:
                    outcomes.append(outcome := check(case, product, client, folder))
                    typer.echo(_line(outcome), err=as_json)
    if as_json:
        listed = [asdict(outcome) for outcome in outcomes]
        print(json.dumps({"cases": listed, "load_average": round(os.getloadavg()[0], 1)}, indent=2))
    raise typer.Exit(not all(outcome.passed for outcome in outcomes))


def _over_the_limit(case: Case, product: Product, client: Client, folder: Path) -> Outcome:
    """Written as an app would write it, since the command line refuses some files itself."""
    row = {"name": f"over-{case.name}", "data": case.make(case.limit + case.excess)}
    with (
        connect(product.command("up")["databaseUrl"]) as connection,
        MemoryCap(folder / "home", _REFUSAL_MEGABYTES) as cap,
    ):
        [(key,)] = connection.execute(
            _ADD_CODE if case.collection == "code" else _ADD_DOCUMENT, row
        )
        started = time.monotonic()
        listed = client.status(wait_ms=60_000, **case.scope(key)).documents
        seconds = round(time.monotonic() - started, 1)
    reason = listed[0].reason if listed else "It was indexed."
    named = f"{case.limit:,} ({PREFIX}{case.setting.upper()})" in reason
    passed = named and cap.held and seconds < _REFUSAL_SECONDS
    return Outcome(case.name, "over its limit", passed, seconds, cap.cpu_seconds, cap.peak, reason)


def _at_the_limit(case: Case, product: Product, client: Client, folder: Path) -> Outcome:
    source = folder / case.name.replace(".", "-")
    source.mkdir()
    (source / case.name).write_bytes(case.make(case.limit))
    is_code, started = case.collection == "code", time.monotonic()
    with MemoryCap(folder / "home", _INDEXER_MEGABYTES) as cap:
        try:
            command, option = ("index", "--project") if is_code else ("ingest", "--contract")
            done = product.command(command, source, option, case.name)
            scope = case.scope(done["projectId" if is_code else "contractId"])
            seconds, status = time.monotonic() - started, client.status(**scope)
            hits = client.search(files.LAST_WORD, **scope).hits
            found = any(files.LAST_WORD in hit.text for hit in hits)
            detail = " ".join([f"{status.chunks:,} chunks.", *(d.reason for d in status.documents)])
        except GroundwellError as error:
            seconds, found, detail = time.monotonic() - started, False, str(error)
    passed = found and cap.held
    return Outcome(
        case.name, "at its limit", passed, round(seconds, 1), cap.cpu_seconds, cap.peak, detail
    )


def _line(outcome: Outcome) -> str:
    return (
        f"{'ok' if outcome.passed else 'FAILED':<7}{outcome.file:<11}{outcome.size:<15}"
        f"{outcome.seconds:>6.1f} s{outcome.cpu_seconds:>6.1f} s CPU"
        f"{outcome.peak_megabytes:>6,} MB  {outcome.detail}"
    )
