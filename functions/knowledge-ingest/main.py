"""Entry point of the knowledge-ingest function."""

from groundwell.http.knowledge_ingest import create_handler
from groundwell.settings import Settings

handle = create_handler(Settings.from_environment())
