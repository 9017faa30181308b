"""Entry point of the assemble-context function."""

from groundwell.http.assemble_context import create_handler
from groundwell.settings import Settings

handle = create_handler(Settings.from_environment())
