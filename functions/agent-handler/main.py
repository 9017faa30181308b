"""Entry point of the agent-handler function."""

from groundwell.http.agent_handler import create_handler
from groundwell.settings import Settings

handle = create_handler(Settings.from_environment())
