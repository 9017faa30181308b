"""What `serve` checks and prepares before it takes a request."""

from collections.abc import Callable, Sequence

from groundwell.admin import settings_checks as checks
from groundwell.admin.cloud.catalog import Function
from groundwell.api.base import Collection
from groundwell.engine.models.local import ensure_downloaded
from groundwell.engine.models.registry import chat_model_for, warm_up
from groundwell.engine.models.spec import ModelSpec
from groundwell.engine.store.polling import note_chunker, set_first_model
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.scopes import describe_scope
from groundwell.errors import ConfigurationError, GroundwellError
from groundwell.settings import Settings

Models = dict[Collection, str | None]


def check_settings(functions: Sequence[Function], settings: Settings) -> None:
    """The checks that need no network."""
    needed = ["supabase_url", *_keys_for(functions)]
    problems = [*checks.missing(needed, settings), *checks.wrong_urls(settings)]
    if any(each.name == "agent-handler" for each in functions) and (
        chat := chat_model_for(settings)
    ):
        problems += checks.missing_provider_key("The chat model", chat.name, settings)
    _refuse(problems)


def prepare_project(functions: Sequence[Function], settings: Settings) -> Models:
    """Check the keys and the schema, give a model to each indexed collection that has none, and
    queue the documents that this release cuts differently."""
    keys = _keys_for(functions)
    _refuse(list(checks.wrong_keys(keys, settings)))
    key = getattr(settings, keys[-1])
    rpc = Rpc(str(settings.supabase_url), key, key)
    indexed = [function.collection for function in functions if function.collection]
    used: list[Collection] = ["code", "knowledge"] if "anon_key" in keys else indexed
    models = {name: describe_scope(rpc, name, "-").model for name in used}
    first = {name: _first_model(name, settings) for name in indexed if not models[name]}
    models |= first
    _refuse(
        [
            problem
            for name, spec in models.items()
            for problem in checks.missing_provider_key(f"The {name} model", spec or "", settings)
        ]
    )
    for name, spec in first.items():
        if spec:
            set_first_model(rpc, name, spec)
    for name in indexed:
        note_chunker(rpc, name)
    return models


def load_models(models: Models, settings: Settings, warn: Callable[[str], None]) -> None:
    """Download and load the embedding models now, so that the first search need not wait."""
    for spec in {spec for spec in models.values() if spec}:
        try:
            ensure_downloaded(spec)
            warm_up(spec, settings)
        except GroundwellError as error:
            warn(f"{error} Until then, search uses keywords alone.")


def _keys_for(functions: Sequence[Function]) -> list[str]:
    return sorted({"service_key" if each.collection else "anon_key" for each in functions})


def _first_model(collection: Collection, settings: Settings) -> str | None:
    """The model for a collection that has none: the one in the settings, or else the local one.

    A provider's key does not change this, so a key meant for chat sends no rows to the provider.
    """
    named = getattr(settings, f"{collection}_model") or settings.embedding_model
    spec = ModelSpec.parse(named or "local")
    return str(spec) if spec else None


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise ConfigurationError(
            " ".join(problems),
            "Correct that in the environment or the --env-file. The project's URL and keys are "
            "in the Supabase dashboard, under Project Settings.",
        )
