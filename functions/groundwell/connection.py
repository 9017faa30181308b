"""Chooses between the embedded stack and a hosted project, for commands and programs alike."""

import socket
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from groundwell.client import Client
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings

if TYPE_CHECKING:
    from groundwell.local.progress import Report
    from groundwell.local.stack import StackInfo


@dataclass(frozen=True)
class Connection:
    settings: Settings
    client: Client
    database_url: str | None = field(repr=False)
    stack: "StackInfo | None" = field(default=None, repr=False)
    """The embedded stack's addresses and keys. None for a hosted project."""

    @classmethod
    def open(
        cls, settings: Settings, report: "Report | None" = None, *, stops_when_idle: bool = False
    ) -> Self:
        """Reach the hosted project that the settings name, or else start the embedded stack."""
        if url := settings.functions_url or settings.supabase_url:
            return cls(
                settings, Client(url, _token(settings, settings.service_key)), settings.database_url
            )

        from groundwell.local.stack import Stack

        stack = Stack(settings).up(report, stops_when_idle=stops_when_idle)
        client = Client(stack.api_url, _token(settings, stack.service_key))
        return cls(settings, client, stack.database_url, stack)

    @property
    def machine(self) -> str:
        """This computer's name, which tells its mirrored folders from others' in a database."""
        return "" if self.stack else socket.gethostname()

    def require_database_url(self) -> str:
        if self.database_url is None:
            raise ConfigurationError(
                "This needs a direct connection to the hosted project's database.",
                "Set GROUNDWELL_DATABASE_URL.",
            )
        return self.database_url


def connect(token: str | None = None, *, settings: Settings | None = None) -> Client:
    """A client for what the commands use: the embedded stack, started if need be, unless the
    `GROUNDWELL_` settings name a hosted project. With a user's `token`, it acts as that user."""
    settings = settings or Settings.from_environment()
    if token is not None:
        settings = settings.model_copy(update={"access_token": token})
    return Connection.open(settings).client


def is_hosted(settings: Settings) -> bool:
    return bool(settings.functions_url or settings.supabase_url)


def _token(settings: Settings, service_key: str | None) -> str:
    # Test for None, so that an empty access token fails and does not fall back on the service key.
    token = service_key if settings.access_token is None else settings.access_token
    if token is None:
        raise ConfigurationError(
            "The settings name a hosted project but no token for it.",
            "Set GROUNDWELL_ACCESS_TOKEN to a user's token, or GROUNDWELL_SERVICE_KEY.",
        )
    return token
