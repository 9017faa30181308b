"""The recipes' topics that await a vector. These RPCs need the service key."""

from groundwell.engine.store.rpc import Rpc, vector_literal


def claim_topics(rpc: Rpc) -> list[tuple[str, str]] | None:
    """Lease pairs of model and query to embed. None while there is no knowledge to search."""
    found = rpc.call("groundwell_claim_topics")
    return None if found is None else [(topic["model"], topic["query"]) for topic in found]


def store_topic_vector(rpc: Rpc, model: str, query: str, vector: list[float]) -> None:
    rpc.call(
        "groundwell_store_topic_vector",
        p_model=model,
        p_query=query,
        p_embedding=vector_literal(vector),
    )
