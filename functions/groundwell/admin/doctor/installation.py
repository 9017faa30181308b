"""Extensions, the schema's version, and grants."""

from collections.abc import Iterator

from groundwell.admin.database import Connection
from groundwell.admin.doctor.findings import Finding, failed, passed
from groundwell.admin.drift import wrong_grants
from groundwell.admin.plan import RELEASE, make_plan, version_numbers
from groundwell.admin.schema_transaction import SchemaSession
from groundwell.admin.scripts import load_scripts
from groundwell.resources import resource_path

# The embedded stack has stand-ins for three of them, which are known by a table.
_EXTENSIONS = """
select name, extversion, extnamespace::regnamespace::text, to_regclass(sign) is not null
from (values
  ('vector', null), ('pgcrypto', null), ('fuzzystrmatch', null),
  ('pg_net', 'net.http_request_queue'), ('pg_cron', 'cron.job'),
  ('supabase_vault', 'vault.decrypted_secrets')
) needed (name, sign)
left join pg_extension on extname = name
"""
_OLDEST_VERSIONS = {"vector": (0, 8), "pg_cron": (1, 5)}
_ON_SEARCH_PATH = ("vector", "pgcrypto", "fuzzystrmatch")
_MIGRATE = "Run `groundwell db migrate`."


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
    ledger = SchemaSession(database).read_ledger()
    if not ledger:
        yield failed("schema", "Groundwell is not installed in this database.", _MIGRATE)
        return
    plan = make_plan(resource_path("sql"), (), ledger)
    if not plan.is_empty:
        yield failed("schema", f"The database's SQL is not that of release {RELEASE}.", _MIGRATE)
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
    faults = list(wrong_grants(database, load_scripts(resource_path("sql"), ())))
    if not faults:
        yield passed("grants", "Each API role can call what it should, and no more.")
        return
    first, *others = faults
    more = f" {len(others)} more grants are wrong, as after a restore." if others else ""
    yield failed("grants", first + more, _MIGRATE)
