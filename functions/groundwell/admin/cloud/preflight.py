"""What must hold before anything is built, with every problem named at once."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from groundwell.admin.cloud.catalog import AWS, Cloud, Function
from groundwell.admin.cloud.project import CollectionState
from groundwell.admin.cloud.variables import (
    environment_of,
    timeout_seconds,
    timeout_settings,
    variable_name,
)
from groundwell.api.base import Collection
from groundwell.engine.models.registry import chat_model_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.scopes import describe_scope
from groundwell.errors import ConfigurationError, GroundwellError
from groundwell.settings import Settings

_DEFAULT_PROVIDERS = {"code": "gemini", "knowledge": "openai"}
_KEYS = {"anon_key": ("anon", "publishable"), "service_key": ("service_role", "secret")}
# A project's reference is in its API's host, its database's host and the pooler's user name.
_PROJECT_REFERENCE = re.compile(r"(?:://|@db\.)([a-z]{20})\.supabase\.co|://\w+\.([a-z]{20})[:@]")
# Of Lambda's 4 KB, the rest is for the secret's name and version.
_LAMBDA_ENVIRONMENT_BYTES = 3800


def check_settings(cloud: Cloud, functions: Sequence[Function], settings: Settings) -> None:
    needed = ["supabase_url", "database_url", "anon_key", "service_key", *cloud.location_settings]
    missing = [variable_name(name) for name in needed if not getattr(settings, name)]
    _refuse(
        [
            *([f"These are not set: {', '.join(missing)}."] if missing else []),
            *_wrong_urls(settings),
            *_beyond_limits(cloud, functions, settings),
        ]
    )


def check_keys(settings: Settings) -> None:
    """Ask the API whose each key is. Doctor calls with the service key, so it would pass with a
    publishable key that fails every user."""
    problems = []
    for name, (role, kind) in _KEYS.items():
        variable, key = variable_name(name), getattr(settings, name)
        try:
            found = describe_scope(Rpc(str(settings.supabase_url), key, key), "code", "-").role
        except GroundwellError as error:
            reason = error.message.rstrip(".")
            problems.append(f"A call to {settings.supabase_url} with {variable} failed: {reason}.")
            continue
        if found != role:
            problems.append(f"{variable} has the role {found}: give the {kind} key.")
    _refuse(problems)


def check_models(collections: Mapping[Collection, CollectionState], settings: Settings) -> None:
    """A deploy replaces a function's keys, so one that is in use must be given again."""
    chat = chat_model_for(settings)
    problems = list(_missing_key("The chat model", chat.name, settings)) if chat else []
    for name, state in collections.items():
        last = state.next_model or state.model or model_to_set(name, state, settings) or ""
        if last.startswith("local:"):
            setting = variable_name(f"{name}_model")
            how = "with `groundwell model switch`" if state.model else f"in {setting}"
            problems.append(
                f"The {name} collection's model, {last}, runs only in the embedded stack: "
                f"choose a hosted one {how}."
            )
        for spec in sorted({last, state.model or ""}):
            problems += _missing_key(f"The {name} collection's model", spec, settings)
    _refuse(problems)


def model_to_set(collection: str, state: CollectionState, settings: Settings) -> str | None:
    """For a collection with no model: the one that the settings name or, if its key is given,
    the hosted default."""
    if state.model:
        return None
    default = _DEFAULT_PROVIDERS[collection]
    named = getattr(settings, f"{collection}_model") or settings.embedding_model
    spec = ModelSpec.parse(named or (default if _has_key(default, settings) else "none"))
    return str(spec) if spec else None


def _has_key(provider: str, settings: Settings) -> bool:
    return bool(getattr(settings, f"{provider}_api_key"))


def _missing_key(subject: str, spec: str, settings: Settings) -> Iterator[str]:
    provider = spec.partition(":")[0]
    needs_key = provider == "gemini" or (provider == "openai" and not settings.openai_base_url)
    if needs_key and not _has_key(provider, settings):
        yield f"{subject}, {spec}, needs {variable_name(f'{provider}_api_key')}."


def _wrong_urls(settings: Settings) -> Iterator[str]:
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


def _beyond_limits(
    cloud: Cloud, functions: Sequence[Function], settings: Settings
) -> Iterator[str]:
    for function in functions:
        if (seconds := timeout_seconds(function, settings)) > cloud.longest_timeout_seconds:
            names = " or ".join(map(variable_name, timeout_settings(function)))
            yield (
                f"{function.name} would need a timeout of {seconds:,} seconds, and {cloud.name} "
                f"allows {cloud.longest_timeout_seconds:,}: lower {names}."
            )
    environment = environment_of(settings)
    size = len(json.dumps(environment, ensure_ascii=False).encode())
    if cloud == AWS and size > _LAMBDA_ENVIRONMENT_BYTES:
        longest = max(environment, key=lambda name: len(environment[name]))
        yield f"The settings take {size:,} bytes, too many for Lambda's 4 KB: shorten {longest}."


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise ConfigurationError(
            " ".join(problems), "Nothing was deployed. See docs/guides/deploy.md."
        )
