"""Removes Groundwell from a database, and leaves every table of the app as it is."""

from groundwell.admin import steps
from groundwell.admin.schema_transaction import changing_schema, retrying_deadlocks
from groundwell.errors import NotFoundError


@retrying_deadlocks
def uninstall(database_url: str, dry_run: bool = False) -> list[str]:
    """Uninstall, and return notes for the user.

    Extensions and the sample apps' tables stay, since they may hold the user's data.
    """
    with changing_schema(database_url, dry_run=dry_run) as session:
        ledger = session.read_ledger()
        if not ledger:
            raise NotFoundError("Groundwell is not installed in this database.", "Check the URL.")
        declared = [name for entry in ledger for name in entry.declared]
        session.execute(steps.lock_tables(drops_triggers=True), "Locking the tables")
        for step in ("disconnect", "drop_routines", "drop_schema"):
            session.execute(steps.install_step(step, declared), "Uninstalling")
        return session.notes
