"""Finds grants and cron jobs that differ from what the routines set up, as after a restore."""

import re
from collections.abc import Iterator

from groundwell.admin.database import Connection
from groundwell.admin.scripts import Script

_GRANT = re.compile(r"grant_to_(readers|workers)\(\s*array\[(.*?)\]", re.DOTALL)
_API_ROLES = ["anon", "authenticated", "service_role"]
_GRANTEES = {"readers": _API_ROLES, "workers": ["service_role"]}
_HOLDERS = """
select name,
  array(
    select role from unnest(%(roles)s::text[]) role
    where case when to_regclass(name) is null
      then has_function_privilege(role, to_regproc(name), 'execute')
      else has_table_privilege(role, to_regclass(name), 'select') end),
  array(
    select role from unnest(%(roles)s::text[]) role
    where has_table_privilege(role, to_regclass(name), 'insert, update, delete, trigger'))
from unnest(%(names)s::text[]) name
"""
_SCHEMA_USERS = """
select role from unnest(%s::text[]) role where has_schema_privilege(role, 'groundwell', 'usage')
"""
_MISSING_JOBS = "select name from groundwell.cron_jobs() except select jobname from cron.job"


def find_drift(database: Connection, scripts: list[Script]) -> list[str]:
    """A sentence for each difference. `scripts` are those that the database has applied."""
    return [*wrong_grants(database, scripts), *_missing_cron_jobs(database)]


def wrong_grants(database: Connection, scripts: list[Script]) -> Iterator[str]:
    for (role,) in database.execute(_SCHEMA_USERS, [_API_ROLES]):
        yield f"Role {role} can use schema groundwell, and so read rows that policies hide."
    grantees = _declared_grantees(scripts)
    arguments = {"roles": _API_ROLES, "names": list(grantees)}
    for name, holders, writers in database.execute(_HOLDERS, arguments):
        if holders != grantees[name]:
            yield (
                f"{name} is open to {', '.join(holders) or 'no API role'}, and should be open "
                f"to {', '.join(grantees[name])}."
            )
        elif writers:
            yield f"{name} grants more than select to {', '.join(writers)}."


def _missing_cron_jobs(database: Connection) -> Iterator[str]:
    """A job that is switched off is not among them, since only its owner can have done that."""
    if database.execute("select to_regproc('groundwell.cron_jobs')").fetchone() != (None,):
        for (name,) in database.execute(_MISSING_JOBS):
            yield f"The cron job {name} is missing."


def _declared_grantees(scripts: list[Script]) -> dict[str, list[str]]:
    """Whom each function and view is for, as the routines themselves say."""
    return {
        name: _GRANTEES[audience]
        for script in scripts
        if script.folder == "routines"
        for audience, names in _GRANT.findall(script.text)
        for name in re.findall(r"'([\w.]+)'", names)
    }
