"""Gives each check of `doctor` a real fault. Where the fix is SQL, it is run, and must work."""

import json
import re
from contextlib import contextmanager

import pytest

from groundwell.admin.doctor import delivery, examine, installation, round_trip, watches
from groundwell.admin.doctor.probe import _CREATE
from groundwell.admin.migrate import migrate
from groundwell.client import Client
from tests.support.commands import hosted_shell
from tests.support.memos import TABLE, WATCH

TRACES = """
select
  (select count(*) from pg_namespace where nspname = 'groundwell_doctor') as schemas,
  (select count(*) from groundwell.watches) as watches,
  (select count(*) from groundwell.scopes) as scopes,
  (select count(*) from groundwell.documents) as documents,
  (select count(*) from groundwell.vectors) as vectors,
  (select count(*) from groundwell.changes) + (select count(*) from groundwell.jobs)
    + (select count(*) from groundwell.embedding_jobs) as queued
"""
RECORD_SWEEP = """
insert into cron.job_run_details (jobid, status, return_message, end_time)
select jobid, %s, %s, now() - %s::interval from cron.job where jobname = 'groundwell-sweep'
"""


def faults(findings):
    return [finding for finding in findings if finding.status in ("failed", "warning")]


def only_fault(findings):
    (fault,) = faults(findings)
    assert fault.fix
    return fault


def run_fix(sql, finding):
    sql.execute(re.search(r"[Rr]un: (.*;)", finding.fix)[1])


def round_trips(api, patience=30):
    with Client(api.url, api.service_key) as client:
        found = round_trip.check_round_trips(
            api.database.url, client, delivery.COLLECTIONS, patience
        )
        return {finding.check: finding for finding in found}


@pytest.fixture(scope="module")
def shared(databases):
    with databases.migrated() as database:
        database.execute(TABLE)
        database.execute(WATCH)
        yield database


@contextmanager
def broken(database, statement):
    """A superuser's connection with the fault in place, until the block ends."""
    sql = database.as_superuser()
    with sql.connection, sql.connection.transaction(force_rollback=True):
        sql.execute(statement)
        yield sql


def test_a_sound_installation_passes_and_keeps_no_trace_even_of_a_killed_doctor(api, openai):
    api.configure(**openai.settings)
    api.set_model(openai.spec)
    api.database.execute(RECORD_SWEEP, ["succeeded", "1 row", "0"])
    before = api.database.rows(TRACES)
    api.database.execute(_CREATE)

    reply = hosted_shell(api).json("doctor")

    assert {check["status"] for check in reply["checks"]} == {"ok"}, reply
    assert reply["ok"]
    assert reply["checks"][-2]["message"] == "A new row was found by keyword and by vector."
    assert api.database.rows(TRACES) == before


def test_a_failure_sets_the_exit_status_and_shows_its_fix(api):
    api.database.execute("delete from groundwell.applied_scripts where name like '%/agent_c%'")
    shown = hosted_shell(api).attempt("doctor")
    assert shown.status == 1
    assert "Fix: Run `groundwell db migrate`." in shown.out
    as_json = hosted_shell(api).attempt("doctor --json")
    assert (as_json.status, json.loads(as_json.out)["ok"]) == (1, False)


def test_a_database_without_groundwell_is_named(blank_database):
    assert "not installed" in faults(examine(blank_database.url, None))[-1].message


def test_a_refused_connection_is_a_finding(shared):
    fault = only_fault(examine(shared.url.replace(shared.name, "no_such_database"), None))
    assert (fault.check, fault.status) == ("database", "failed")


def test_a_newer_database_and_a_dropped_function_are_named(database):
    database.execute("drop function public.groundwell_retry")
    fault = only_fault(examine(database.url, None))
    assert "public.groundwell_retry" in fault.message
    run_fix(database, fault)
    migrate(database.url)
    assert not faults(installation.check_schema(database.connection))

    database.execute("update groundwell.applied_scripts set release = '99.0.0'")
    assert only_fault(examine(database.url, None)).fix == "Upgrade Groundwell."


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("drop schema net cascade", "pg_net is missing"),
        ("update pg_extension set extversion = '0.7.4' where extname = 'vector'", "0.8 is needed"),
        ("create schema far; alter extension pgcrypto set schema far", "is in schema far"),
        ("drop extension fuzzystrmatch cascade", "fuzzystrmatch is missing"),
        ("create schema far; alter extension fuzzystrmatch set schema far", "is in schema far"),
    ],
)
def test_a_missing_old_or_misplaced_extension_is_named(shared, statement, said):
    with broken(shared, statement) as sql:
        assert said in only_fault(installation.check_extensions(sql.connection)).message


@pytest.mark.parametrize(
    ("check", "statement", "said"),
    [
        (watches.check_watches, "alter table memos disable trigger user", "triggers are disabled"),
        (watches.check_watches, "alter table memos alter body type varchar", "withheld for now"),
        (watches.check_watches, "drop index memos_client_no_idx", "no index on client_no"),
        (watches.check_watches, "alter table memos disable row level security", "all of it"),
        (watches.check_watches, "revoke all on memos from authenticated, service_role", "nobody"),
    ],
)
def test_a_fault_in_a_watch_comes_with_sql_that_mends_it(shared, check, statement, said):
    with broken(shared, statement) as sql:
        fault = only_fault(check(sql.connection))
        assert said in fault.message
        run_fix(sql, fault)
        assert not faults(check(sql.connection))


def test_a_renamed_column_is_named(shared):
    with broken(shared, "alter table memos rename body to text") as sql:
        assert "column body is gone" in only_fault(watches.check_watches(sql.connection)).message


def test_a_sweep_that_is_missing_off_silent_or_failing_is_named(database):
    def fault():
        return only_fault(delivery.check_sweep(database.connection, patience=0))

    database.execute("select cron.unschedule('groundwell-sweep')")
    assert "is missing" in fault().message
    assert "db migrate" in fault().fix
    migrate(database.url)
    database.as_superuser().execute("update cron.job set active = false")
    assert "groundwell-sweep is switched off" in fault().message
    run_fix(database, fault())
    database.execute(RECORD_SWEEP, ["succeeded", "1 row", "5 minutes"])
    assert "has not run" in fault().message
    database.execute(RECORD_SWEEP, ["failed", "ERROR: out of memory", "0"])
    assert "out of memory" in fault().message
    database.execute(
        """insert into cron.job_run_details (jobid, status, start_time)
        select jobid, 'running', now() - interval '30 seconds' from cron.job;
        update cron.job_run_details set end_time = end_time - interval '5 minutes'"""
    )
    database.execute(RECORD_SWEEP, ["failed", "server restarted", "5 minutes"])
    assert not faults(delivery.check_sweep(database.connection, patience=0))


def test_wake_ups_that_are_not_set_up_or_never_sent_are_named(database):
    database.execute("select groundwell.set_signing_secret('secret')")
    # No stand-in for pg_net runs here, so nothing is sent.
    database.execute("select groundwell.set_worker_url('code', 'http://indexer.invalid')")
    code, knowledge = faults(delivery.check_wake_ups(database.connection, patience=0))
    assert "pg_net did not send" in code.message
    assert "is not set" in knowledge.message


def test_a_wrong_secret_fails_the_wake_up_and_shows_among_recent_failures(api):
    api.database.execute("select groundwell.set_signing_secret('another')")
    found = []
    # Try several times, since a cold function may refuse only after pg_net has timed out.
    for _ in range(10):
        if found := faults(delivery.check_wake_ups(api.database.connection, patience=30)):
            break
    assert "signature is wrong" in found[0].message
    assert "GROUNDWELL_SIGNING_SECRET" in found[0].fix
    assert "HTTP 401" in only_fault(delivery.check_recent_requests(api.database.connection)).message


def test_a_wake_up_that_outlasts_pg_nets_patience_is_normal(api):
    with api.database.connect() as holder, holder.transaction():
        holder.execute("select groundwell.lock_queue()")
        assert not faults(delivery.check_wake_ups(api.database.connection, patience=30))
    assert api.database.column("select timed_out from net._http_response") == [True, True]
    assert not faults(delivery.check_recent_requests(api.database.connection))


def test_each_fault_of_a_provider_is_named_and_its_repair_is_seen_at_once(api, openai):
    def cause():
        found = round_trips(api)
        assert found["round trip (code)"].status == "ok"
        assert found["provider (code)"].status == "failed"
        return found["provider (code)"].message

    api.set_model(openai.spec, "code")
    api.configure(**openai.settings | {"openai_api_key": "wrong-fake-key"})
    assert "refused the key" in cause()
    api.configure(**openai.settings)
    openai.fail(openai.no_credit())
    assert "billing" in cause()
    openai.fail(openai.retired_model())
    assert "retired" in cause()
    openai.recover()
    openai.width = 768
    assert "768 dimensions, not 1,536" in cause()

    openai.recover()
    assert only_fault(round_trips(api).values()).check == "provider (knowledge)"


def test_a_provider_that_fails_only_the_indexer_fails_the_round_trip(api, gemini):
    api.configure(**gemini.settings)
    api.set_model(gemini.spec, "code")
    route = gemini.route
    gemini.route = lambda sent, _: route(sent, "query:" not in sent.text and gemini.retired_model())
    try:
        found = round_trips(api)
    finally:
        del gemini.route
    assert found["provider (code)"].status == "ok"
    assert "The indexer could not embed it" in found["round trip (code)"].message


def test_an_indexer_that_does_no_work_fails_the_round_trip_and_no_trace_stays(api):
    api.database.execute("update groundwell.collections set worker_url = null")
    before = api.database.rows(TRACES)
    assert "not found by keyword" in round_trips(api, patience=0.1)["round trip (code)"].message
    assert api.database.rows(TRACES) == before
