"""Writes what `migrate` would run as a migration for the Supabase CLI."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from groundwell.admin import steps
from groundwell.admin.plan import RELEASE, Entry, Plan, make_plan
from groundwell.errors import InvalidRequestError
from groundwell.resources import resource_path

_SUFFIX = "_groundwell.sql"
_LEDGER_LINE = "-- script: "


def export(
    folder: Path, apps: Iterable[str] = (), adopt: bool = False, root: Path | None = None
) -> Path | None:
    """Write one migration file with whatever the folder's earlier exports lack, and return its
    path.

    The file also fills the ledger of applied scripts, so `migrate` can take over later. Returns
    None if there is nothing to add.
    """
    try:
        plan = make_plan(root or resource_path("sql"), apps, _exported(folder))
        if plan.is_empty:
            return None
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{_next_version(folder)}{_SUFFIX}"
        path.write_text(_render(plan, adopt), encoding="utf-8")
    except OSError as error:
        raise InvalidRequestError(
            f"{folder} cannot be used: {error.strerror}.", "Name a folder that you can write to."
        ) from error
    return path


def ledger_in(path: Path) -> list[Entry]:
    """The ledger entries that an exported file lists. Empty for any other migration."""
    if not path.name.endswith(_SUFFIX):
        return []
    lines = path.read_text(encoding="utf-8").splitlines()
    found = [line.removeprefix(_LEDGER_LINE) for line in lines if line.startswith(_LEDGER_LINE)]
    return [Entry(**json.loads(line)) for line in found]


def _exported(folder: Path) -> list[Entry]:
    """The latest export's ledger."""
    return next(filter(None, map(ledger_in, sorted(folder.glob("*.sql"), reverse=True))), [])


def _next_version(folder: Path) -> int:
    """A new file's version: the UTC time in the Supabase CLI's format, or else one more than the
    latest migration's if that is later.
    """
    versions = [
        int(found[0]) for path in folder.iterdir() if (found := re.match(r"\d+", path.name))
    ]
    return max([int(f"{datetime.now(UTC):%Y%m%d%H%M%S}"), *(each + 1 for each in versions)])


def _render(plan: Plan, adopt: bool) -> str:
    # Always drop and recreate the routines: with no database to look at, an export cannot tell
    # whether their signatures changed.
    parts = [
        steps.install_step("prepare"),
        steps.lock_tables(),
        steps.install_step("adopt" if adopt else "refuse_foreign", plan.declared),
        *map(steps.run, plan.migrations),
        steps.drop_routines(plan),
        *map(steps.run, plan.repeatable),
        steps.finish(plan, plan.migrations + plan.repeatable),
    ]
    header = f"-- Groundwell {RELEASE}, written by `groundwell db export`. Do not edit.\n\n"
    ledger = (f"{_LEDGER_LINE}{json.dumps(asdict(Entry.of(each)))}\n" for each in plan.scripts)
    return header + "".join(ledger) + "".join(map(_as_one_statement, parts))


def _as_one_statement(text: str) -> str:
    # Wrap the SQL in one DO block, because a tool that splits a file at semicolons could cut a
    # `begin atomic` body in two.
    return f"\ndo $step$ begin execute $script$\n{text}$script$; end $step$;\n"
