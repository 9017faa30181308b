"""`suggest`."""

from dataclasses import asdict

from groundwell.cli import options, terminal
from groundwell.cli.database import DatabaseUrl, chosen_database


def suggest(database_url: DatabaseUrl = None, as_json: options.Json = False) -> None:
    """Print the `watch` calls that fit a database's tables and buckets, as SQL to review and run.

    It reads the schema and a sample of each table's text, and changes nothing.
    """
    from pydantic.alias_generators import to_camel

    from groundwell.admin.database import open_database
    from groundwell.admin.suggest import suggest as propose
    from groundwell.admin.suggest.migration import as_migration

    with open_database(chosen_database(database_url)) as database:
        proposals = propose(database)
    if as_json:
        listed = [{to_camel(key): v for key, v in asdict(each).items()} for each in proposals]
        terminal.show_json({"sql": as_migration(proposals), "proposals": listed})
        return
    terminal.show_text(as_migration(proposals))
    for each in proposals:
        if each.warning:
            terminal.warn(f"{each.subject}: {each.warning}")
