"""Extensions, the schema's version, and grants."""

import re
from collections.abc import Iterator

from groundwell.deploy.connection import Connection
from groundwell.deploy.doctor.findings import Finding, failed, passed
from groundwell.deploy.plan import RELEASE, make_plan, version_numbers
from groundwell.deploy.scripts import load_scripts
from groundwell.deploy.session import SchemaSession
from groundwell.resources import resource_path

# The embedded stack has stand-ins for three of them, which are known by a table.
_EXTENSIONS = """
select name, extversion, extnamespace::regnamespace::text, to_regclass(sign) is not null
from (values
  ('vector', null), ('pgcrypto', null), ('pg_net', 'net.http_request_queue'),
  ('pg_cron', 'cron.job'), ('supabase_vault', 'vault.decrypted_secrets')
) needed (name, sign)
left join pg_extension on extname = name
"""
_OLDEST_VERSIONS = {"vector": (0, 8), "pg_cron": (1, 5)}
_ON_SEARCH_PATH = ("vector", "pgcrypto")

_GRANT = re.compile(r"grant_to_(readers|workers)\(\s*array\[(.*?)\]", re.DOTALL)
_GRANTEES = {"readers": ["anon", "authenticated", "service_role"], "workers": ["service_role"]}
_HOLDERS = """
select name, array(
  select role from unnest(%(roles)s::text[]) role
  where case when to_regclass(name) is null
    then has_function_privilege(role, to_regproc(name), 'execute')
    else has_table_privilege(role, to_regclass(name), 'select') end)
from unnest(%(names)s::text[]) name
"""
_SCHEMA_USERS = """
select role from unnest(%s::text[]) role where has_schema_privilege(role, 'groundwell', 'usage')
"""


def check_extensions(database: Connection) -> Iterator[Finding]:
    present = [f"PostgreSQL {database.info.server_version // 10_000}"]
    faults = []
    for name, version, schema, has_stand_in in database.execute(_EXTENSIONS):
        present.append(f"{name} {version or 'stand-in'}")
        if not (version or has_stand_in):
            fix = "Enable it in the dashboard, under Database > Extensions."
            faults.append(failed("extensions", f"The extension {name} is missing.", fix))
        elif version and version_numbers(version) < (oldest := _OLDEST_VERSIONS.get(name, (0, 0))):
            message = f"{name} is at {version}, and {oldest[0]}.{oldest[1]} is needed."
            faults.append(failed("extensions", message, f"Run: alter extension {name} update;"))
        elif name in _ON_SEARCH_PATH and schema not in ("public", "extensions"):
            message = f"{name} is in schema {schema}, where Groundwell cannot find it."
            fix = f"Run: alter extension {name} set schema extensions;"
            faults.append(failed("extensions", message, fix))
    yield from faults or [passed("extensions", f"{', '.join(present)}.")]


def check_schema(database: Connection) -> Iterator[Finding]:
    migrate = "Run `groundwell db migrate`."
    ledger = SchemaSession(database).read_ledger()
    if not ledger:
        yield failed("schema", "Groundwell is not installed in this database.", migrate)
        return
    plan = make_plan(resource_path("sql"), (), ledger)
    if not plan.is_empty:
        yield failed("schema", f"The database's SQL is not that of release {RELEASE}.", migrate)
        return
    found = database.execute("select name from groundwell.objects_named(%s)", [plan.declared])
    if gone := sorted(set(plan.declared) - {name for (name,) in found}):
        yield failed(
            "schema",
            f"These were dropped: {', '.join(gone)}.",
            "Run: update groundwell.applied_scripts set checksum = '' where name not like "
            "'migrations/%'; and then `groundwell db migrate`.",
        )
        return
    (version,) = next(database.execute("select groundwell.schema_version()"))
    yield passed("schema", f"Version {version}, as of release {RELEASE}.")


def check_grants(database: Connection) -> Iterator[Finding]:
    roles = _GRANTEES["readers"]
    faults = [
        failed(
            "grants",
            f"Role {role} can use schema groundwell, and so read rows that policies hide.",
            f"Run: revoke all on schema groundwell from public, {role};",
        )
        for (role,) in database.execute(_SCHEMA_USERS, [roles])
    ]
    audiences = _audiences()
    for name, holders in database.execute(_HOLDERS, {"roles": roles, "names": list(audiences)}):
        wanted = _GRANTEES[audiences[name]]
        if holders != wanted:
            faults.append(
                failed(
                    "grants",
                    f"{name} is open to {', '.join(holders) or 'no API role'}, and should be open "
                    f"to {', '.join(wanted)}.",
                    f"Run: select groundwell.grant_to_{audiences[name]}(array['{name}']);",
                )
            )
    yield from faults or [passed("grants", "Each API role can call what it should, and no more.")]


def _audiences() -> dict[str, str]:
    """Whom each function and view is for, as the routines themselves say."""
    return {
        name: audience
        for script in load_scripts(resource_path("sql"), ())
        for audience, names in _GRANT.findall(script.text)
        for name in re.findall(r"'([\w.]+)'", names)
    }
