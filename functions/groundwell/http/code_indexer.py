"""The `code-indexer` function."""

from groundwell.http.indexers import create_indexer
from groundwell.http.serving import Handler
from groundwell.settings import Settings


def create_handler(settings: Settings) -> Handler:
    return create_indexer("code-indexer", "code", settings)
