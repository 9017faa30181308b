"""pg_net's and pg_cron's runners, and how functions are served."""

import socket
import threading
from contextlib import closing
from datetime import UTC, datetime

import httpx
import pytest
from werkzeug import Request, Response

from groundwell.local import functions
from groundwell.local.cron import CronRunner, next_run
from groundwell.local.net import NetRunner
from groundwell.local.web import WebServer
from tests.support.api import wait_for


@pytest.fixture
def receiver():
    """Records each body, and answers 500; under /slow, only when the test is over."""
    bodies, over = [], threading.Event()

    @Request.application
    def app(request):
        bodies.append(request.get_data())
        if request.path == "/slow":
            over.wait()
        return Response("sorry", 500)

    with closing(WebServer(app, threads=4)) as server:
        server.bodies = bodies
        yield server
        over.set()


def test_a_request_leaves_once_and_only_after_commit(blank_database, receiver):
    database, post = blank_database, "select net.http_post(%s, %s, timeout_milliseconds => 300)"
    with closing(NetRunner(database.url)) as runner:
        runner.start()
        with database.connection.transaction(force_rollback=True):
            database.execute(post, [receiver.url, '"undone"'])
        database.execute(post, [f"{receiver.url}/slow", "1"])
        database.execute(post, [receiver.url, "2"])
        database.execute(post, ["not a url", "3"])
        wait_for(lambda: database.value("select count(*) = 3 from net._http_response"))

    replies = database.rows("select * from net._http_response order by id")
    assert [(r["status_code"], r["content"], r["timed_out"]) for r in replies] == [
        (None, None, True),
        (500, "sorry", False),
        (None, None, False),
    ]
    assert sorted(receiver.bodies) == [b"1", b"2"]
    assert database.value("select count(*) from net.http_request_queue") == 0


def test_cron_runs_jobs_as_the_owner_and_records_failures(blank_database):
    blank_database.execute("""
        create table ticks (who name);
        select cron.schedule('good', '1 seconds', 'insert into ticks values (current_user)');
        select cron.schedule('bad', '1 seconds', 'select 1 / 0');
    """)
    statuses = "select distinct status from cron.job_run_details order by 1"
    with closing(CronRunner(blank_database.url)) as runner:
        runner.start()
        wait_for(lambda: blank_database.column(statuses) == ["failed", "succeeded"])
    assert blank_database.column("select distinct who from ticks") == ["postgres"]


def test_schedules_are_read_as_pg_cron_reads_them():
    now = datetime(2030, 1, 1, 10, 7, 30, tzinfo=UTC)
    assert next_run("10 seconds", now) == now.replace(second=40)
    assert next_run("*/15 * * * *", now) == now.replace(minute=15, second=0)
    assert next_run("99 * * * *", now).year == 9999


def test_a_stream_arrives_unbuffered_and_is_closed_when_its_client_leaves():
    closed = threading.Event()

    def events():
        try:
            while not closed.wait(0.02):
                yield b"data: 1\n\n"
        finally:
            closed.set()

    app = functions.mount({"talk": Response(events(), mimetype="text/event-stream")}, Response())
    with closing(WebServer(app, threads=2)) as server:
        url = httpx.URL(server.url)
        with socket.create_connection((url.host, url.port), timeout=10) as client:
            client.sendall(b"GET /functions/v1/talk HTTP/1.1\r\nHost: test\r\n\r\n")
            assert b"data: 1\n" in client.makefile("rb")
        assert closed.wait(10)


def test_an_unknown_function_is_refused_with_the_known_names(api):
    reply = api.post("assemble", {})
    assert reply.status_code == 404
    assert "assemble-context" in reply.json()["error"]["hint"]
