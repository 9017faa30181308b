"""Prints the output of `groundwell status`."""

from typing import TYPE_CHECKING, Any

from psycopg.rows import dict_row
from pydantic.alias_generators import to_camel
from rich.text import Text

from groundwell.admin.doctor.scopes import check_large_scopes
from groundwell.api.base import Freshness
from groundwell.cli import mirroring, terminal
from groundwell.cli.mirror.scopes import NOUNS, Scope
from groundwell.cli.mirror.waiting import read_status
from groundwell.cli.session import BOTH, Session
from groundwell.cli.terminal import line
from groundwell.settings import Settings
from groundwell.text.labels import counted

if TYPE_CHECKING:
    from groundwell.local.stack import StackInfo

_MOST_SCOPES = 20
_COLLECTIONS = "select * from groundwell.collection_status order by name"


def addresses(info: "StackInfo") -> dict[str, object]:
    return {
        "apiUrl": info.api_url,
        "databaseUrl": info.database_url,
        "anonKey": info.anon_key,
        "serviceKey": info.service_key,
        "consoleUrl": info.console_url,
    }


def show_addresses(info: "StackInfo") -> None:
    labelled = {"API": info.api_url, "Database": info.database_url, "Console": info.console_url}
    terminal.show(*(Text.assemble((f"{name:10}", "dim"), url) for name, url in labelled.items()))
    terminal.show(Text("Keep the last two secret: each gives access to every row.", "dim"))


def show_stopped(settings: Settings, as_json: bool) -> None:
    if as_json:
        terminal.show_json({"running": False, "home": str(settings.home)})
    else:
        terminal.show(line(f"The stack in {settings.home} is stopped. `groundwell up` starts it."))


def show_overview(session: Session, as_json: bool) -> None:
    with session.database() as database:
        collections = database.cursor(row_factory=dict_row).execute(_COLLECTIONS).fetchall()
        advice = [f"{each.message} {each.fix}" for each in check_large_scopes(database) if each.fix]
    with session.scopes() as found:
        scopes = {collection: found.all(collection) for collection in BOTH}
        tables = [table for collection in BOTH for table in found.unscoped_tables(collection)]
    stack, settings = session.connection.stack, session.settings
    hosted_url = settings.supabase_url or settings.functions_url
    if as_json:
        place = {"apiUrl": hosted_url}
        listed = {
            f"{NOUNS[collection]}s": [{"id": scope.id, "name": scope.name} for scope in group]
            for collection, group in scopes.items()
        }
        terminal.show_json(
            {
                **({"running": True, "home": str(settings.home)} if stack else {}),
                **(addresses(stack) if stack else place),
                "collections": [
                    {to_camel(column): value for column, value in each.items()}
                    for each in collections
                ],
                **listed,
                "tables": [{"source": each.id, "collection": each.collection} for each in tables],
                "advice": advice,
            }
        )
        return
    if stack:
        terminal.show(line(f"The stack in {settings.home} is running."))
        show_addresses(stack)
    else:
        terminal.show(line(f"Hosted project at {hosted_url}"))
    _show_collections(collections)
    for group in filter(None, [*scopes.values(), tables]):
        _show_scopes(session, group)
    for sentence in advice:
        terminal.warn(sentence)


def show_scope(session: Session, scope: Scope, as_json: bool) -> None:
    status = mirroring.full_status(session, scope)
    status.freshness = status.freshness.degraded_by(session.lost_folder(scope))
    if as_json:
        terminal.show_json(status)
        return
    terminal.show(mirroring.headline(scope, status), line(f"Model: {status.model or 'none'}"))
    if status.documents:
        table = terminal.table("State", "Path", "Reason")
        for document in status.documents:
            table.add_row(document.state, line(document.path), line(document.reason, "dim"))
        terminal.show("", table)
    terminal.warn_unless_fresh(status.freshness, failures_shown=True)


def _show_collections(collections: list[dict[str, Any]]) -> None:
    headers = ("Pending", "Oldest", "Unembedded", "Failed", "Workers", "Tokens embedded")
    table = terminal.table("Collection", "Model", *headers, numeric=headers)
    for each in collections:
        table.add_row(
            each["name"],
            line(each["model"] or "none"),
            f"{each['pending']:,}",
            f"{each['oldest_pending_seconds']:,} s" if each["pending"] else "",
            f"{each['unembedded']:,}",
            f"{each['failed']:,}",
            f"{each['workers']:,}",
            f"{each['tokens_embedded']:,}",
        )
    terminal.show("", table)
    for each in collections:
        name = each["name"]
        if each["next_model"]:
            terminal.show(
                line(
                    f"Switching {name} to {each['next_model']}: {each['next_unembedded']:,} to "
                    f"embed, {each['next_refused']:,} refused. {each['next_error'] or ''}".strip()
                )
            )
        if each["refused"]:
            texts = counted(each["refused"], "text")
            terminal.warn(f"The {name} model refused {texts}; `groundwell retry` tries again.")
        if each["degraded"]:
            terminal.warn(f"The {name} collection is degraded: {each['degraded']}")


def _show_scopes(session: Session, scopes: list[Scope]) -> None:
    counts = ("Indexed", "Skipped", "Chunks")
    table = terminal.table(scopes[0].noun.capitalize(), *counts, "State", numeric=counts)
    for scope in scopes[:_MOST_SCOPES]:
        status = read_status(session.client, scope)
        freshness = status.freshness.degraded_by(session.lost_folder(scope))
        numbers = (f"{number:,}" for number in (status.indexed, status.skipped, status.chunks))
        table.add_row(line(scope.name), *numbers, _state(freshness))
    terminal.show("", table)
    if len(scopes) > _MOST_SCOPES:
        terminal.show(Text(f"{len(scopes) - _MOST_SCOPES:,} more; --json lists them all.", "dim"))


def _state(freshness: Freshness) -> Text:
    if freshness.fresh:
        return Text("fresh", "green")
    counts = freshness.model_dump(include={"pending", "unembedded", "failed"})
    notes = [f"{number:,} {state}" for state, number in counts.items() if number]
    return line(", ".join(filter(None, [*notes, freshness.degraded])), "yellow")
