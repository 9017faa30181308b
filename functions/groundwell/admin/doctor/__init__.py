"""Checks an installation, from its extensions to a search, and names the fix for each fault."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import psycopg

from groundwell.admin.database import connect, first_line
from groundwell.admin.doctor import delivery, installation, round_trip, scopes, watches
from groundwell.admin.doctor.findings import Finding, failed, skipped
from groundwell.admin.doctor.replica import check_replica
from groundwell.client import Client
from groundwell.engine.store.replica import Replica
from groundwell.errors import GroundwellError

__all__ = ["Finding", "examine"]

_AS_OWNER = "Connect as `postgres`, the owner, and fix the other failures first."


def examine(
    database_url: str,
    client: Client | None,
    patience: float = 60,
    replica: Replica | None = None,
) -> Iterator[Finding]:
    """`client` holds the service key. No step waits longer than `patience` seconds."""
    try:
        database = connect(database_url)
    except GroundwellError as error:
        yield failed("database", error.message, error.hint or _AS_OWNER)
        return
    with database:
        foundation = [
            *_run("extensions", partial(installation.check_extensions, database)),
            *_run("schema", partial(installation.check_schema, database)),
        ]
        yield from foundation
        if any(finding.status == "failed" for finding in foundation):
            yield skipped("the rest", "The other checks need the extensions and the schema.")
            return
        yield from _run("grants", partial(installation.check_grants, database))
        yield from _run("watches", partial(watches.check_watches, database))
        yield from _run("large scopes", partial(scopes.check_large_scopes, database))
        yield from _run("pg_net", partial(delivery.check_recent_requests, database))
        wake_ups = _run("wake-up", partial(delivery.check_wake_ups, database, patience))
        yield from wake_ups
        if client is None:
            yield skipped("round trip", "It needs the functions' URL and GROUNDWELL_SERVICE_KEY.")
        else:
            asleep = {finding.check for finding in wake_ups if finding.status == "failed"}
            wakeable = [
                name for name in delivery.COLLECTIONS if delivery.wake_up_check(name) not in asleep
            ]
            trips = partial(round_trip.check_round_trips, database_url, client, wakeable, patience)
            yield from _run("round trip", trips)
        if replica:
            yield from check_replica(replica)
        # Last, since a stack that has just started has not swept yet.
        yield from _run("sweep", partial(delivery.check_sweep, database, patience))


def _run(check: str, run: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """A check that cannot finish is a failure, and does not stop the others."""
    findings: list[Finding] = []
    try:
        findings.extend(run())
    except psycopg.Error as error:
        findings.append(failed(check, f"The check could not run: {first_line(error)}.", _AS_OWNER))
    except GroundwellError as error:
        findings.append(failed(check, error.message, error.hint or _AS_OWNER))
    return findings
