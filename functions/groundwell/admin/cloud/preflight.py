"""What must hold before anything is built, with every problem named at once."""

import json
from collections.abc import Iterator, Mapping, Sequence

from groundwell.admin import settings_checks as checks
from groundwell.admin.cloud.catalog import AWS, Cloud, Function
from groundwell.admin.cloud.project import CollectionState
from groundwell.admin.cloud.variables import (
    environment_of,
    timeout_seconds,
    timeout_settings,
)
from groundwell.admin.settings_checks import variable_name
from groundwell.api.base import Collection
from groundwell.engine.models.providers import PROVIDERS
from groundwell.engine.models.registry import chat_model_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings

# Of Lambda's 4 KB, the rest is for the secret's name and version.
_LAMBDA_ENVIRONMENT_BYTES = 3800


def check_settings(cloud: Cloud, functions: Sequence[Function], settings: Settings) -> None:
    needed = ["supabase_url", "database_url", "anon_key", "service_key", *cloud.location_settings]
    _refuse(
        [
            *checks.missing(needed, settings),
            *checks.wrong_urls(settings),
            *_beyond_limits(cloud, functions, settings),
        ]
    )


def check_keys(settings: Settings) -> None:
    """Doctor calls with the service key, so it would pass with a publishable key that fails
    every user."""
    _refuse(list(checks.wrong_keys(["anon_key", "service_key"], settings)))


def check_models(collections: Mapping[Collection, CollectionState], settings: Settings) -> None:
    """A deploy replaces a function's keys, so one that is in use must be given again."""
    chat = chat_model_for(settings)
    problems = (
        list(checks.missing_provider_key("The chat model", chat.name, settings)) if chat else []
    )
    if settings.rerank_model and not settings.rerank_url:
        problems.append(
            "A local reranker runs only in the embedded stack and in `groundwell serve`: set "
            "GROUNDWELL_RERANK_URL, or unset GROUNDWELL_RERANK_MODEL."
        )
    for name, state in collections.items():
        last = state.next_model or state.model or model_to_set(name, state, settings) or ""
        if last.startswith("local:"):
            setting = variable_name(f"{name}_model")
            how = "with `groundwell model switch`" if state.model else f"in {setting}"
            problems.append(
                f"The {name} collection's model, {last}, runs only in the embedded stack and in "
                f"`groundwell serve`: choose a hosted one {how}."
            )
        for spec in sorted({last, state.model or ""}):
            problems += checks.missing_provider_key(
                f"The {name} collection's model", spec, settings
            )
    _refuse(problems)


def model_to_set(collection: str, state: CollectionState, settings: Settings) -> str | None:
    """For a collection with no model: the one that the settings name or, if its key is given,
    the hosted default."""
    if state.model:
        return None
    defaults = (
        provider.name
        for provider in PROVIDERS.values()
        if provider.default_for == collection and provider.has_key(settings)
    )
    named = getattr(settings, f"{collection}_model") or settings.embedding_model
    spec = ModelSpec.parse(named or next(defaults, "none"))
    return str(spec) if spec else None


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
