"""Installs or upgrades Groundwell's SQL, as an ordinary owner and in one transaction."""

from collections.abc import Iterable
from pathlib import Path

import psycopg

from groundwell.deploy.connection import connect
from groundwell.deploy.scripts import SEARCH_PATH, load_scripts
from groundwell.errors import GroundwellError
from groundwell.resources import resource_path


def migrate(
    database_url: str,
    apps: Iterable[str] = (),
    dry_run: bool = False,
    adopt: bool = False,
    root: Path | None = None,
) -> None:
    scripts = load_scripts(root or resource_path("sql"), apps)
    with connect(database_url) as connection, connection.transaction(force_rollback=dry_run):
        for script in scripts:
            connection.execute(SEARCH_PATH)
            try:
                connection.execute(script.text.encode())
            except psycopg.Error as error:
                raise GroundwellError(f"sql/{script.name} failed: {error}") from error
