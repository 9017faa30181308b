"""Installs or upgrades Groundwell's SQL, as an ordinary owner and in one transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from groundwell.admin import steps
from groundwell.admin.drift import find_drift
from groundwell.admin.plan import Plan, make_plan
from groundwell.admin.schema_transaction import SchemaSession, changing_schema, retrying_deadlocks
from groundwell.admin.scripts import Script
from groundwell.errors import ConflictError, GroundwellError, UnavailableError
from groundwell.resources import resource_path

_HAS_ORIGINAL_CODE_INDEX = """
select from pg_class
where oid = to_regclass('public.code_embeddings') and relkind = 'r'
  and to_regclass('public.project_files') is not null
"""


@dataclass(frozen=True)
class Outcome:
    applied: list[str] = field(default_factory=list)
    """The scripts, in order; none if the database was up to date."""
    notes: list[str] = field(default_factory=list)


@retrying_deadlocks
def migrate(
    database_url: str,
    apps: Iterable[str] = (),
    dry_run: bool = False,
    adopt: bool = False,
    root: Path | None = None,
) -> Outcome:
    """Apps that are installed stay up to date without being named. A dry run does everything and
    rolls it back. `root` is another release's `sql/` folder."""
    with changing_schema(database_url, dry_run=dry_run) as session:
        if adopt and session.connection.execute(_HAS_ORIGINAL_CODE_INDEX).rowcount:
            # Also install the `code` app. It watches the files that the adopted index covered,
            # which would otherwise drop out of search.
            apps = [*apps, "code"]
        plan = make_plan(root or resource_path("sql"), apps, session.read_ledger())
        keeps_routines = plan.ledger and not plan.changes_routines
        if keeps_routines and find_drift(session.connection, plan.scripts):
            plan = plan.with_routines()
            session.notes.append("Restored grants or cron jobs that were changed or lost.")
        if plan.is_empty:
            return Outcome()
        session.execute(steps.install_step("prepare"), "Preparing the database")
        session.execute(steps.lock_tables(), "Locking the tables")
        session.execute(steps.install_step("adopt" if adopt else "refuse_foreign", plan.declared))
        _apply(session, plan.migrations)
        repeated = plan.replaceable if _replace_in_place(session, plan) else _rebuild(session, plan)
        applied = plan.migrations + repeated
        session.execute(steps.finish(plan, applied))
        return Outcome([script.name for script in applied], list(dict.fromkeys(session.notes)))


def _apply(session: SchemaSession, scripts: list[Script]) -> None:
    for script in scripts:
        session.execute(steps.run(script), f"sql/{script.name}")


def _replace_in_place(session: SchemaSession, plan: Plan) -> bool:
    """Try `create or replace` on the changed routines, which does not disturb running calls.

    If a signature changed or a routine was retired, roll that back and return False.
    """
    try:
        with session.connection.transaction():
            _apply(session, plan.replaceable)
            if not _leftovers(session, plan):
                return True
            raise psycopg.Rollback
    except GroundwellError as error:
        if not plan.ledger or isinstance(error, UnavailableError):
            raise
    return False


def _leftovers(session: SchemaSession, plan: Plan) -> Counter[str]:
    """Routines that this release dropped, and old signatures that now stand beside new ones."""
    query = "select name from groundwell.objects_named(%s) where is_ours"
    present = Counter(name for (name,) in session.connection.execute(query, [plan.once_declared]))
    return present - Counter(plan.declared)


def _rebuild(session: SchemaSession, plan: Plan) -> list[Script]:
    session.execute(steps.drop_routines(plan))
    (pinned,) = next(session.connection.execute("select current_setting('groundwell.pinned')"))
    try:
        _apply(session, plan.repeatable)
    except GroundwellError as error:
        if not pinned or isinstance(error, UnavailableError):
            raise
        raise ConflictError(
            f"{error.message} These could not be dropped first: {pinned}.",
            "Drop what depends on them, migrate, and create it again. Nothing was changed.",
        ) from error
    return plan.repeatable
