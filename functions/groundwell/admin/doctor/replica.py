"""The read replica. Searches pass over a broken one in silence, so nothing else would show it."""

from collections.abc import Iterator

from groundwell.admin.doctor.findings import Finding, failed, passed
from groundwell.admin.doctor.probe import SCOPE
from groundwell.engine.store.replica import Replica


def check_replica(replica: Replica) -> Iterator[Finding]:
    search = {"p_collection": "code", "p_scope": SCOPE, "p_query": "probe", "p_limit": "1"}
    if replica.get("groundwell_search", search) is None:
        yield failed(
            "replica",
            f"It does not answer a search ({replica.last_failure}), so the primary takes them all.",
            "Check that GROUNDWELL_REPLICA_URL is its API URL, and that it has caught up.",
        )
    else:
        yield passed("replica", "It answers a search.")
