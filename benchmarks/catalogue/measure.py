"""Sends a catalogue's queries to Groundwell and to the baselines."""

from contextlib import ExitStack
from uuid import UUID

from benchmarks.catalogue import baselines
from benchmarks.catalogue.report import summarise
from benchmarks.labelled import Json, LabelledSet
from benchmarks.product import Product
from benchmarks.turns import take_turns
from benchmarks.watched import search
from groundwell.admin.database import open_database
from groundwell.client import Client

OURS = "Groundwell"
SEARCH_BOX = {"prefix": True, "groupBy": "row", "limit": 10}
"""The fields that a search box sends with each query."""

_USER = str(UUID(int=1))


def measure(
    product: Product, catalogue: LabelledSet, fields: Json, meilisearch: str | None, misses: bool
) -> dict[str, Json]:
    """Run the catalogue's queries and report on each engine.

    With no `meilisearch`, skip the baselines.
    """
    stack, token = product.command("up"), product.command("token", "--user", _USER)["token"]
    with ExitStack() as held:
        database = held.enter_context(open_database(stack["databaseUrl"]))
        # Vacuum now, so that autovacuum does not run during the timed searches.
        database.execute("vacuum analyze")
        user = held.enter_context(Client(stack["apiUrl"], token))
        contenders: dict[str, baselines.Search] = {
            OURS: lambda query: [hit.source_id for hit in search(user, query, fields)]
        }
        if meilisearch:
            rows, limit = catalogue.rows, fields["limit"]
            server = baselines.meilisearch(meilisearch, rows, limit)
            contenders["Meilisearch"] = held.enter_context(server)
            contenders["pg_trgm"] = baselines.trigrams(database, rows, limit)
        runs = take_turns(contenders, catalogue.queries)
    return {name: summarise(catalogue, run, misses and name == OURS) for name, run in runs.items()}
