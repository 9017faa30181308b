"""Entry point of the code-indexer function."""

from groundwell.http.code_indexer import create_handler
from groundwell.settings import Settings

handle = create_handler(Settings.from_environment())
