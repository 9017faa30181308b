"""Checks of the settings that name a project. Each yields a sentence for every problem."""

import re
from collections.abc import Iterable, Iterator

from groundwell.engine.models.providers import PROVIDERS
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.scopes import describe_scope
from groundwell.errors import GroundwellError
from groundwell.settings import PREFIX, Settings

_KEYS = {"anon_key": ("anon", "publishable"), "service_key": ("service_role", "secret")}
_PROJECT_FAULTS = ("schema_mismatch", "misconfigured", "project_paused", "project_restricted")
# A project's reference is in its API's host, its database's host and the pooler's user name.
_PROJECT_REFERENCE = re.compile(r"(?:://|@db\.)([a-z]{20})\.supabase\.co|://\w+\.([a-z]{20})[:@]")


def variable_name(setting: str) -> str:
    return PREFIX + setting.upper()


def missing(names: Iterable[str], settings: Settings) -> Iterator[str]:
    if unset := [variable_name(name) for name in names if not getattr(settings, name)]:
        yield f"These are not set: {', '.join(unset)}."


def wrong_keys(names: Iterable[str], settings: Settings) -> Iterator[str]:
    """Ask the API whose each key is. A fault of the project itself is raised."""
    for name in names:
        (role, kind), variable, key = _KEYS[name], variable_name(name), getattr(settings, name)
        if not re.fullmatch(r"[!-~]+", key):
            yield f"{variable} holds a space or another character that no key has."
            continue
        try:
            found = describe_scope(Rpc(str(settings.supabase_url), key, key), "code", "-").role
        except GroundwellError as error:
            if error.code in _PROJECT_FAULTS:
                raise
            reason = error.message.rstrip(".")
            yield f"A call to {settings.supabase_url} with {variable} failed: {reason}."
            continue
        if found != role:
            yield f"{variable} has the role {found}: give the {kind} key."


def missing_provider_key(subject: str, spec: str, settings: Settings) -> Iterator[str]:
    provider = PROVIDERS.get(spec.partition(":")[0])
    if provider and provider.lacks_key(settings):
        yield f"{subject}, {spec}, needs {provider.key_variable}."


def wrong_urls(settings: Settings) -> Iterator[str]:
    for name in ("supabase_url", "replica_url"):
        url = getattr(settings, name)
        # Supabase's dashboard shows the URL with /rest/v1/, which the client adds itself.
        if url and (not re.fullmatch(r"https?://\S+", url) or "/rest/v1" in url):
            yield f"Write {variable_name(name)} as https://REF.supabase.co, without /rest/v1."
    api, database = map(_project_of, (settings.supabase_url, settings.database_url))
    if api and database and api != database:
        yield (
            f"GROUNDWELL_SUPABASE_URL names the project {api}, and GROUNDWELL_DATABASE_URL "
            f"another, {database}."
        )


def _project_of(url: str | None) -> str | None:
    found = _PROJECT_REFERENCE.search(url or "")
    return (found[1] or found[2]) if found else None
