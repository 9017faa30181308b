"""Runs the jobs in `cron.job` on time, as the owner. A job never overlaps itself."""

import logging
import threading
from datetime import UTC, datetime, timedelta

import psycopg
from cronsim import CronSim, CronSimError

from groundwell.admin.database import Connection, connect
from groundwell.errors import UnavailableError
from groundwell.local.runner import Runner

_NEVER = datetime.max.replace(tzinfo=UTC)
_RECORD_START = """
insert into cron.job_run_details (jobid, job_pid, database, username, command, status, start_time)
values (%s, pg_backend_pid(), current_database(), session_user, %s, 'running', now())
returning runid
"""
_RECORD_END = """
update cron.job_run_details set status = %s, return_message = %s, end_time = now() where runid = %s
"""
# As with pg_cron, a run that a restart cut short counts as failed.
_END_RUNS = """
with ended as (
  update cron.job_run_details set status = 'failed', return_message = 'server restarted'
  where status = 'running' returning job_pid, command
)
select pg_terminate_backend(pid) from ended
join pg_stat_activity on pid = job_pid and query = command
"""

logger = logging.getLogger(__name__)


def next_run(schedule: str, after: datetime) -> datetime:
    count, _, unit = schedule.partition(" ")
    if unit.startswith("second"):
        return after + timedelta(seconds=int(count))
    try:
        return next(CronSim(schedule, after), _NEVER)
    except CronSimError as error:
        logger.warning("The schedule %r will never run: %s", schedule, error)
        return _NEVER


class CronRunner(Runner):
    def _run(self, connection: Connection) -> None:
        due: dict[tuple[int, str], datetime] = {}
        running: dict[int, threading.Thread] = {}
        connection.execute(_END_RUNS)
        while not self._closing.wait(0.5):
            now = datetime.now(UTC)
            jobs = connection.execute("select jobid, schedule, command from cron.job where active")
            for job, schedule, command in jobs.fetchall():
                if (job, schedule) not in due:
                    due[job, schedule] = next_run(schedule, now)
                if due[job, schedule] <= now and not (job in running and running[job].is_alive()):
                    due[job, schedule] = next_run(schedule, now)
                    running[job] = threading.Thread(
                        target=self._run_job, args=(job, command), daemon=True
                    )
                    running[job].start()
        connection.execute(_END_RUNS)

    def _run_job(self, job: int, command: str) -> None:
        try:
            with connect(self._database_url) as connection:
                (run,) = next(connection.execute(_RECORD_START, (job, command)))
                try:
                    status, message = "succeeded", connection.execute(command).statusmessage
                except psycopg.Error as error:
                    status, message = "failed", f"ERROR: {error}"
                    connection.rollback()
                connection.execute(_RECORD_END, (status, message, run))
        except (psycopg.Error, UnavailableError) as error:
            if not self._closing.is_set():
                logger.warning("Job %s could not run: %s", job, error)
