"""The queue of texts that await a vector. These RPCs need the service key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from groundwell.api.base import Collection
from groundwell.engine.store.document_queue import LEASE_SECONDS
from groundwell.engine.store.rpc import Rpc, vector_literal


@dataclass(frozen=True)
class NextModel:
    spec: str
    wait_seconds: float
    """How long its provider is still being left alone."""


@dataclass(frozen=True)
class QueuedText:
    scope_id: int
    text_hash: str
    text: str


@dataclass(frozen=True)
class TextQueue:
    """One worker's view of the queue."""

    rpc: Rpc
    collection: Collection
    lease: str = field(default_factory=lambda: str(uuid4()))

    def next_model(self) -> NextModel | None:
        found = self.rpc.call("groundwell_next_model", p_collection=self.collection)
        return NextModel(**found) if found else None

    def claim(self, model: str, limit: int, max_workers: int | None) -> list[QueuedText]:
        texts = self.rpc.call(
            "groundwell_claim_texts",
            p_collection=self.collection,
            p_model=model,
            p_lease=self.lease,
            p_lease_seconds=LEASE_SECONDS,
            p_limit=limit,
            p_max_workers=max_workers,
        )
        return [QueuedText(**text) for text in texts]

    def store(
        self, model: str, texts: Sequence[QueuedText], vectors: Sequence[list[float]], tokens: int
    ) -> int:
        """Store the vectors of texts that are still wanted, and renew the lease on the rest."""
        rows = [
            {"scope_id": t.scope_id, "text_hash": t.text_hash, "embedding": vector_literal(vector)}
            for t, vector in zip(texts, vectors, strict=True)
        ]
        return int(
            self.rpc.call(
                "groundwell_store_vectors",
                p_model=model,
                p_vectors=rows,
                p_tokens=tokens,
                p_lease=self.lease,
                p_lease_seconds=LEASE_SECONDS,
            )
        )

    def reject(self, model: str, text: QueuedText, error: str) -> None:
        self.rpc.call(
            "groundwell_reject_text",
            p_model=model,
            p_scope_id=text.scope_id,
            p_text_hash=text.text_hash,
            p_error=error,
        )

    def shrink_batches(self, model: str, refused: int, after_failures: int) -> None:
        """Halve later leases, if the model has already backed off this many times in a row."""
        self.rpc.call(
            "groundwell_shrink_batches",
            p_model=model,
            p_refused=refused,
            p_after_failures=after_failures,
        )

    def release(self) -> None:
        self.rpc.call("groundwell_release_texts", p_lease=self.lease)

    def back_off(self, model: str, error: str, seconds: float | None) -> None:
        """Release, and keep every worker from the model; with no time given, back off."""
        self.rpc.call(
            "groundwell_release_texts",
            p_lease=self.lease,
            p_model=model,
            p_error=error,
            p_wait_seconds=seconds,
        )
