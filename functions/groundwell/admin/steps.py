"""The steps of an installation as SQL, for `migrate` to run and for `export` to write down."""

from collections.abc import Iterable

from psycopg import sql

from groundwell.admin.plan import Entry, Plan
from groundwell.admin.scripts import Script
from groundwell.resources import resource_path

# Starts every step, so that an exported file has these settings too. The lock timeout keeps the
# app's queries from queueing for long behind a statement that is waiting for one of its tables.
_SETTINGS = (
    "select set_config('search_path', 'public, extensions, pg_temp', true), "
    "set_config('lock_timeout', '5s', true);\n"
)
_RECORD = sql.SQL("""
insert into groundwell.applied_scripts (name, checksum, declared, release)
values ({}, {}, {}::text[], {})
on conflict (name) do update
set checksum = excluded.checksum, declared = excluded.declared, release = excluded.release,
  applied_at = now();
""")


def install_step(name: str, names: Iterable[str] = ()) -> str:
    """The SQL of a file in sql/install/, with `names` passed in the setting `groundwell.names`."""
    argument = sql.SQL("select set_config('groundwell.names', {}::text[]::text, true);\n")
    text = resource_path("sql", "install", f"{name}.sql").read_text(encoding="utf-8")
    return _SETTINGS + argument.format(sorted(set(names))).as_string() + text


def lock_tables(*, drops_triggers: bool = False) -> str:
    """The SQL that locks Groundwell's tables and the watched ones.

    The app can still read its tables, unless their triggers are going to be dropped.
    """
    mode = "access exclusive" if drops_triggers else "share row exclusive"
    argument = f"select set_config('groundwell.watched_lock', '{mode}', true);\n"
    return argument + install_step("lock_tables")


def run(script: Script) -> str:
    # Put the settings on the script's first line, so that line numbers in errors match the file.
    return f"{_SETTINGS.strip()} {script.text}"


def _record(scripts: Iterable[Script]) -> str:
    return "".join(
        _RECORD.format(entry.name, entry.checksum, entry.declared, entry.release).as_string()
        for entry in map(Entry.of, scripts)
    )


def drop_routines(plan: Plan) -> str:
    return install_step("drop_routines", plan.once_declared)


def finish(plan: Plan, applied: list[Script]) -> str:
    forget = sql.SQL("delete from groundwell.applied_scripts where name <> all({}::text[]);\n")
    return (
        install_step("stamp", plan.declared)
        + _record(applied)
        + forget.format([script.name for script in plan.scripts]).as_string()
        + "notify pgrst, 'reload schema';\n"
    )
