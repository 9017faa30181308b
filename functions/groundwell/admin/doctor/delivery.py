"""Checks the ways that indexers learn of work: pg_net wake-ups, `serve`'s polls and the sweep."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import psycopg
from psycopg.rows import class_row

from groundwell.admin.database import Connection
from groundwell.admin.doctor.findings import Finding, failed, passed, poll, warning
from groundwell.api.base import Collection

COLLECTIONS: tuple[Collection, ...] = ("code", "knowledge")

# pg_net's recorded replies. A timeout counts as normal, because an indexer replies only when its
# work is done, often after pg_net has given up. Older pg_net releases report a timeout only in the
# error message.
_REPLIES = """
select status_code, content, error_msg,
  coalesce(timed_out or error_msg ilike 'timeout%%' or status_code < 300, false) as is_normal
from net._http_response
"""
_RECENT_FAILURES = f"""
select * from ({_REPLIES} where created > now() - %s * interval '1 minute' order by created desc) r
where not is_normal
"""
_RECENT_MINUTES = 15
_SEND_WAKE_UP = "select groundwell.send_wake_up(%s)"
_WORKER_URL = "select from groundwell.collections where name = %s and worker_url is not null"
_UNREADABLE_SECRET = """
select true from vault.secrets
where name = 'groundwell_signing_secret' and groundwell.signing_secret() is null
"""
# Each cron job with the status of its latest run. A run that is still going after 12 seconds counts
# as healthy, because a failing task ends a run within 10. Runs that a database restart cut short
# are ignored.
_CRON_JOBS = """
select wanted.name, job.active, last.status, last.return_message
from groundwell.cron_jobs() wanted
left join cron.job job on job.jobname = wanted.name
left join lateral (
  select * from cron.job_run_details
  where jobid = job.jobid and return_message is distinct from 'server restarted' and (
    status in ('succeeded', 'failed')
    or status = 'running' and start_time < now() - interval '12 seconds')
  order by runid desc limit 1
) last on true
"""
_RECENT_SWEEP = """
select true from cron.job_run_details join cron.job using (jobid)
where jobname = 'groundwell-sweep' and (
  end_time > now() - interval '1 minute'
  or status = 'running' and start_time > now() - interval '2 minutes')
limit 1
"""
_SWEEP_PATIENCE_SECONDS = 25
_MIGRATE = "Run `groundwell db migrate`."
_DEPLOY = (
    "Run `groundwell deploy` or `groundwell serve`, or for the embedded stack `groundwell down` "
    "and then `up`."
)


class _Reply(NamedTuple):
    status_code: int | None
    content: str | None
    error_msg: str | None
    is_normal: bool

    def explain(self) -> tuple[str, str | None]:
        """The cause and, if one of our functions gave it, the fix."""
        if self.status_code is None:
            return f"{(self.error_msg or 'no reply').rstrip('.')}.", None
        try:
            error = json.loads(self.content or "")["error"]
            return f"HTTP {self.status_code}. {error['message']}", error["hint"]
        except (ValueError, LookupError, TypeError):
            return f"HTTP {self.status_code}.", None


def wake_up_check(collection: Collection) -> str:
    return f"wake-up ({collection})"


def check_recent_requests(database: Connection) -> Iterator[Finding]:
    """Report recent pg_net failures, as a warning only: pg_net keeps no URLs, so they may be the
    app's own requests.
    """
    cursor = database.cursor(row_factory=class_row(_Reply))
    failures = cursor.execute(_RECENT_FAILURES, [_RECENT_MINUTES]).fetchall()
    if not failures:
        yield passed("pg_net", f"No request failed in the last {_RECENT_MINUTES} minutes.")
        return
    cause, fix = failures[0].explain()
    yield warning(
        "pg_net",
        f"{len(failures):,} of the requests in the last {_RECENT_MINUTES} minutes failed. "
        f"The latest: {cause}",
        fix or "Look in net._http_response. If the wake-ups pass, these are over or not ours.",
    )


def is_polled(database: Connection, collection: Collection) -> bool:
    """Whether a `groundwell serve` process is asking for this collection's work."""
    return bool(database.execute("select where groundwell.is_polled(%s)", [collection]).rowcount)


def check_wake_ups(database: Connection, patience: float) -> Iterator[Finding]:
    """Send each indexer a real wake-up, and read pg_net's record of its reply."""
    sent = {name: _send_wake_up(database, name) for name in COLLECTIONS}
    for collection, request in sent.items():
        check = wake_up_check(collection)
        finding = (
            request if isinstance(request, Finding) else _judge(database, check, request, patience)
        )
        if finding.status != "failed" or not is_polled(database, collection):
            yield finding
        elif database.execute(_WORKER_URL, [collection]).rowcount:
            message = f"{finding.message} `groundwell serve` still finds the work by polling."
            stop = f"select groundwell.set_worker_url('{collection}', null);"
            yield warning(check, message, f"Correct the URL and the secret, or run: {stop}")
        else:
            yield passed(check, "None is needed: `groundwell serve` is polling for work.")


def _judge(database: Connection, check: str, request: int, patience: float) -> Finding:
    if (reply := poll(partial(_reply_to, database, request), patience)) is None:
        message = f"pg_net did not send the wake-up in {patience:g} seconds."
        return failed(check, message, "Run: select net.worker_restart();")
    if reply.is_normal:
        return passed(check, "The indexer took it." if reply.status_code else "It was sent.")
    cause, fix = reply.explain()
    return failed(check, f"The wake-up failed: {cause}", fix or _DEPLOY)


def check_sweep(database: Connection, patience: float) -> Iterator[Finding]:
    faults = list(_cron_faults(database))
    patience = min(patience, _SWEEP_PATIENCE_SECONDS)
    if not faults and not poll(lambda: database.execute(_RECENT_SWEEP).fetchone(), patience):
        yield failed(
            "sweep",
            "The sweep has not run in the last minute, so a lost wake-up is not made up for.",
            "Restart the database to revive pg_cron, and see that cron.log_run is on.",
        )
        return
    # Check the jobs again, since the run that was just waited for may have failed.
    yield from list(_cron_faults(database)) or [passed("sweep", "It ran in the last minute.")]


def _cron_faults(database: Connection) -> Iterator[Finding]:
    schedule = "select cron.schedule(name, schedule, command) from groundwell.cron_jobs();"
    for name, active, status, said in database.execute(_CRON_JOBS):
        if active is None:
            yield failed("sweep", f"The cron job {name} is missing.", _MIGRATE)
        elif not active:
            fix = f"Run: select cron.unschedule('{name}'); {schedule}"
            yield failed("sweep", f"The cron job {name} is switched off.", fix)
        elif status == "failed":
            cause = (said or "no reason given").partition("\n")[0].rstrip(".")
            fix = "Fix that cause; cron.job_run_details has the whole message."
            yield failed("sweep", f"The last run of {name} failed: {cause}.", fix)


def _send_wake_up(database: Connection, collection: Collection) -> int | Finding:
    """Queue a wake-up and return its pg_net request id, or a finding that says why it failed."""
    check = wake_up_check(collection)
    try:
        request: int | None = next(database.execute(_SEND_WAKE_UP, [collection]))[0]
    except psycopg.Error as error:
        message = f"The wake-up could not be queued: {error.diag.message_primary}."
        return failed(check, message, "Fix that cause. Until then no indexer is woken.")
    if request is not None:
        return request
    if database.execute(_UNREADABLE_SECRET).fetchone():
        message = "Vault cannot decrypt the signing secret, as after a restore to another project."
        return failed(check, message, _DEPLOY)
    return failed(check, "The indexer's URL or the signing secret is not set.", _DEPLOY)


def _reply_to(database: Connection, request: int) -> _Reply | None:
    cursor = database.cursor(row_factory=class_row(_Reply))
    return cursor.execute(f"{_REPLIES} where id = %s", [request]).fetchone()
