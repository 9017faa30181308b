"""Tells the database and the functions where to find each other."""

from groundwell.admin.database import Connection
from groundwell.local.functions import INDEXERS, PREFIX
from groundwell.local.keys import Keys
from groundwell.settings import Settings


def connect_workers(connection: Connection, indexers_url: str, keys: Keys) -> None:
    connection.execute("select groundwell.set_signing_secret(%s)", [keys.signing_secret])
    for collection, name in INDEXERS.items():
        url = f"{indexers_url}{PREFIX}/{name}"
        connection.execute("select groundwell.set_worker_url(%s, %s)", [collection, url])


def function_settings(
    settings: Settings, gateway_url: str, keys: Keys, *, indexer: bool
) -> Settings:
    """The settings for a function. As in a cloud, only the indexers get the service key."""
    return settings.model_copy(
        update={
            "supabase_url": gateway_url,
            "functions_url": None,
            "database_url": None,
            "anon_key": keys.anon_key,
            "service_key": keys.service_key if indexer else None,
            "signing_secret": keys.signing_secret if indexer else None,
        }
    )
