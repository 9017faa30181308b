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
_RECORD = """
insert into cron.job_run_details
  (jobid, job_pid, database, username, command, status, return_message, start_time, end_time)
values (%s, pg_backend_pid(), current_database(), session_user, %s, %s, %s, %s, now())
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
        while not self._closing.wait(0.5):
            now = datetime.now(UTC)
            jobs = connection.execute("select jobid, schedule, command from cron.job where active")
            for job, schedule, command in jobs.fetchall():
                if (job, schedule) not in due:
                    due[job, schedule] = next_run(schedule, now)
                if due[job, schedule] <= now and not (job in running and running[job].is_alive()):
                    due[job, schedule] = next_run(schedule, now)
                    running[job] = threading.Thread(
                        target=self._run_job, args=(job, command, now), daemon=True
                    )
                    running[job].start()

    def _run_job(self, job: int, command: str, started: datetime) -> None:
        try:
            with connect(self._database_url) as connection:
                try:
                    status, message = "succeeded", connection.execute(command).statusmessage
                except psycopg.Error as error:
                    status, message = "failed", f"ERROR: {error}"
                    connection.rollback()
                connection.execute(_RECORD, (job, command, status, message, started))
        except (psycopg.Error, UnavailableError) as error:
            logger.warning("Job %s could not run: %s", job, error)
