"""Who is asking."""

from dataclasses import dataclass

from groundwell.settings import Settings
from groundwell.store.rpc import Rpc


@dataclass(frozen=True)
class Caller:
    """One request's identity: every RPC made through it is under that user's row policies."""

    rpc: Rpc
    settings: Settings
