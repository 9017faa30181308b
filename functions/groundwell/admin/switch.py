"""Moves a collection to another embedding model. The indexers do the work; this steers it."""

from dataclasses import dataclass

from psycopg.rows import class_row

from groundwell.admin.database import Connection
from groundwell.api.base import Collection
from groundwell.engine.models.local import ensure_downloaded
from groundwell.engine.models.registry import embedder_for
from groundwell.settings import Settings
from groundwell.tokens import estimate_tokens

_SAMPLE_SIZE = 500
# Each text that lacks a vector from the model, once for each scope that holds it. The sample is
# random because hashes are.
_TO_EMBED = """
with wanted as materialized (
  select distinct c.scope_id, c.text_hash
  from groundwell.chunks c join groundwell.scopes s on s.id = c.scope_id
  where s.collection = %(collection)s and c.text_hash is not null and not exists (
    select from groundwell.vectors v
    where v.scope_id = c.scope_id and v.text_hash = c.text_hash
      and v.model_id = (select id from groundwell.models where spec = %(model)s))
)
select (select count(*) from wanted), array(
  select (
    select groundwell.embedded_text(t.context, t.content)
    from groundwell.chunks c join groundwell.chunk_texts t using (document_id, ordinal)
    where c.scope_id = sample.scope_id and c.text_hash = sample.text_hash limit 1)
  from (select * from wanted order by text_hash limit %(sample)s) sample)
"""
_STATE = """
select model, unembedded, refused, next_model, next_unembedded, next_refused,
  coalesce(next_error, case when next_model is null then groundwell.provider_error(name) end)
    as error,
  exists (
    select from groundwell.models
    where spec = coalesce(next_model, model) and retry_at > now() + interval '90 seconds'
  ) as is_stalled,
  case when next_unembedded = 0 and next_refused > 0
    then groundwell.has_refused_too_many(groundwell.collection_named(name)) else false
  end as has_refused_too_many
from groundwell.collection_status where name = %s
"""
_REFUSAL = """
select e.error from groundwell.embedding_jobs e
join groundwell.collections c on c.name = e.collection and c.next_model_id = e.model_id
where c.name = %s and e.due_at = 'infinity' limit 1
"""


@dataclass(frozen=True)
class Estimate:
    texts: int
    tokens: int


@dataclass(frozen=True)
class State:
    model: str | None
    unembedded: int
    refused: int
    next_model: str | None
    next_unembedded: int
    next_refused: int
    error: str | None
    """The latest failure of the model that is being filled."""
    is_stalled: bool
    """That failure will not pass within a minute or so."""
    has_refused_too_many: bool
    """The new model has been through every text, and may not take over."""

    @property
    def target(self) -> str | None:
        return self.next_model or self.model

    @property
    def left(self) -> int:
        """The texts that await a vector from the target."""
        return self.next_unembedded if self.next_model else self.unembedded


def check_model(model: str, collection: Collection, settings: Settings) -> None:
    """Raise the provider's error unless the model answers, at the width in its spec."""
    ensure_downloaded(model)
    embedder_for(model, settings).embed_query("Are you there?", collection)


@dataclass(frozen=True)
class Switch:
    database: Connection
    collection: Collection

    def state(self) -> State:
        cursor = self.database.cursor(row_factory=class_row(State))
        return next(cursor.execute(_STATE, [self.collection]))

    def estimate(self, model: str) -> Estimate:
        arguments = {"collection": self.collection, "model": model, "sample": _SAMPLE_SIZE}
        with self.database.transaction():
            self.database.execute("set local statement_timeout = 0")
            texts, sample = next(self.database.execute(_TO_EMBED, arguments))
        return Estimate(texts, sum(map(estimate_tokens, sample)) * texts // max(1, len(sample)))

    def start(self, model: str | None, *, retry_refused: bool = True) -> None:
        """Start or resume. What was embedded before is kept."""
        self._set_model(model)
        state = self.state()
        if state.error or (retry_refused and state.next_refused):
            self.database.execute("select groundwell.retry(%s)", [self.collection])

    def cancel(self) -> str | None:
        """Return the model that was being filled, if there was one."""
        with self.database.transaction():
            # Held until the end, so that the switch cannot complete in between.
            self.database.execute("select groundwell.lock_models(%s, true)", [self.collection])
            lock = "select from groundwell.collections where name = %s for no key update"
            self.database.execute(lock, [self.collection])
            state = self.state()
            if state.next_model:
                self._set_model(state.model)
        return state.next_model

    def finish(self, *, accept_refusals: bool) -> None:
        """Let the new model take over, if it is ready."""
        query = "select groundwell.finish_switch(%s, %s)"
        self.database.execute(query, [self.collection, accept_refusals])

    def refusal(self) -> str | None:
        """The reason for which the new model refused one of the texts."""
        found = self.database.execute(_REFUSAL, [self.collection]).fetchone()
        return found[0] if found else None

    def _set_model(self, model: str | None) -> None:
        with self.database.transaction():
            # It queues every text of the collection.
            self.database.execute("set local statement_timeout = 0")
            self.database.execute("select groundwell.set_model(%s, %s)", [self.collection, model])
