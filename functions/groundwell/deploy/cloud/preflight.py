"""What must hold before anything is built, with every problem named at once."""

import json
from collections.abc import Iterator, Mapping, Sequence

from groundwell.deploy.cloud.catalog import AWS, Cloud, Function
from groundwell.deploy.cloud.database import CollectionState
from groundwell.deploy.cloud.variables import (
    environment_of,
    timeout_seconds,
    timeout_settings,
    variable_name,
)
from groundwell.errors import ConfigurationError
from groundwell.models.spec import ModelSpec
from groundwell.settings import Settings

_DEFAULT_PROVIDERS = {"code": "gemini", "knowledge": "openai"}
# Of Lambda's 4 KB, the rest is for the secret's name and version.
_LAMBDA_ENVIRONMENT_BYTES = 3800


def check_settings(cloud: Cloud, functions: Sequence[Function], settings: Settings) -> None:
    needed = ["supabase_url", "database_url", "anon_key", "service_key", *cloud.location_settings]
    missing = [variable_name(name) for name in needed if not getattr(settings, name)]
    _refuse(
        [
            *([f"These are not set: {', '.join(missing)}."] if missing else []),
            *_unsafe_keys(settings),
            *_beyond_limits(cloud, functions, settings),
        ]
    )


def check_models(collections: Mapping[str, CollectionState], settings: Settings) -> None:
    """A deploy replaces a function's keys, so one that is in use must be given again."""
    problems = []
    for name, state in collections.items():
        last = state.next_model or state.model or model_to_set(name, state, settings) or ""
        if last.startswith("local:"):
            problems.append(
                f"The {name} collection's model, {last}, runs only in the embedded stack: "
                "choose a hosted one with `groundwell model switch`."
            )
        problems += [
            f"The {name} collection's model, {spec}, needs {variable_name(f'{provider}_api_key')}."
            for spec in sorted({last, state.model or ""})
            if (provider := spec.partition(":")[0]) in ("gemini", "openai")
            and not _has_key(provider, settings)
            and not (provider == "openai" and settings.openai_base_url)
        ]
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


def _unsafe_keys(settings: Settings) -> Iterator[str]:
    anon_key = settings.anon_key or ""
    if anon_key == settings.service_key or anon_key.startswith("sb_secret_"):
        yield "GROUNDWELL_ANON_KEY holds a secret key: give the publishable one."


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
        raise ConfigurationError(" ".join(problems), "Nothing was deployed. See docs/deploy.md.")
