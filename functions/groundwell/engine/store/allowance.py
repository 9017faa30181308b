"""The count of a user's recent requests to the agent."""

from groundwell.engine.store.rpc import Rpc


def count_agent_call(rpc: Rpc) -> int:
    """Count one more, and return the caller's total for this minute. The service key's is 0."""
    return int(rpc.call("groundwell_count_agent_call"))
