"""What a deploy reads from the database, and what it leaves there."""

from dataclasses import dataclass, field
from typing import LiteralString

from groundwell.admin.database import connect
from groundwell.admin.plan import make_plan
from groundwell.admin.schema_transaction import changing_schema
from groundwell.admin.switch import Switch
from groundwell.api.base import Collection
from groundwell.errors import ConflictError
from groundwell.resources import resource_path
from groundwell.text.chunking.pieces import CHUNKER_VERSIONS

_COLLECTIONS = """
select c.name, c.max_workers, serving.spec, coming.spec
from groundwell.collections c
left join groundwell.models serving on serving.id = c.model_id
left join groundwell.models coming on coming.id = c.next_model_id
"""


@dataclass(frozen=True)
class CollectionState:
    max_workers: int
    model: str | None
    next_model: str | None


@dataclass(frozen=True)
class HostedProject:
    """Each call connects anew, since minutes pass between them."""

    url: str = field(repr=False)

    def collections(self) -> dict[Collection, CollectionState]:
        """Refuses a database whose SQL is not this release's, once any migration has ended."""
        with changing_schema(self.url, dry_run=True) as session:
            if not make_plan(resource_path("sql"), (), session.read_ledger()).is_empty:
                raise ConflictError(
                    "The database does not have this release's SQL.",
                    "Run `groundwell db migrate` first.",
                    code="schema_mismatch",
                )
            rows = session.connection.execute(_COLLECTIONS)
            return {name: CollectionState(*rest) for name, *rest in rows}

    def signing_secret(self) -> str | None:
        """None if there is none, or if Vault cannot decrypt it."""
        with connect(self.url) as connection:
            secret: str | None = next(connection.execute("select groundwell.signing_secret()"))[0]
            return secret

    def set_signing_secret(self, secret: str) -> None:
        self._execute("select groundwell.set_signing_secret(%s)", secret)

    def set_worker_url(self, collection: str, url: str) -> None:
        self._execute("select groundwell.set_worker_url(%s, %s)", collection, url)

    def note_chunker(self, collection: Collection) -> None:
        """Queue the documents that this release cuts differently, and wake a worker for them."""
        version = str(CHUNKER_VERSIONS[collection])
        self._execute("select groundwell.note_chunker_version(%s, %s)", collection, version)
        self._execute("select groundwell.wake(%s)", collection)

    def set_model(self, collection: Collection, spec: str) -> None:
        with connect(self.url) as connection:
            Switch(connection, collection).start(spec)

    def _execute(self, query: LiteralString, *parameters: str) -> None:
        with connect(self.url) as connection:
            connection.execute(query, parameters)
