"""Who is asking."""

from dataclasses import dataclass

from groundwell.engine.store.rpc import Rpc
from groundwell.settings import Settings


@dataclass(frozen=True)
class Caller:
    """One request's identity: every RPC made through it is under that user's row policies."""

    rpc: Rpc
    settings: Settings
