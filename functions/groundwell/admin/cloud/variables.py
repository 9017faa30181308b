"""Derives a deployed function's environment variables, secrets and resources from the settings."""

import hashlib
import math
from collections.abc import Mapping

from groundwell.admin.cloud.bundles import Bundle
from groundwell.admin.cloud.catalog import GCP, PYTHON_VERSION, Cloud, Function
from groundwell.admin.cloud.project import CollectionState
from groundwell.admin.settings_checks import variable_name
from groundwell.api.base import Collection
from groundwell.engine.models.providers import PROVIDERS
from groundwell.settings import MEGABYTE, Settings

_FOR_COMMANDS_ONLY = (
    *("home", "functions_url", "embedding_model", "code_model", "knowledge_model"),
    *("deploy_", "gcp_", "aws_"),
)
_PROVIDER_KEYS = [provider.key_setting for provider in PROVIDERS.values() if provider.key_setting]
_SPARE_SECONDS = 60
_READER_REQUESTS_PER_INSTANCE = 8


def environment_of(settings: Settings) -> dict[str, str]:
    """The environment variables to deploy: explicit settings, without secrets or CLI-only ones."""
    given = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    return {
        variable_name(name): str(value)
        for name, value in given.items()
        if Settings.model_fields[name].repr and not name.startswith(_FOR_COMMANDS_ONLY)
    }


def secrets_of(function: Function, settings: Settings, signing_secret: str) -> dict[str, str]:
    """The secrets to deploy with a function.

    Only an indexer gets the service key. Every function gets every provider's key, so that
    switching models needs no deploy.
    """
    keys = {name: getattr(settings, name) for name in _PROVIDER_KEYS}
    if function.collection:
        keys |= {"service_key": settings.service_key, "signing_secret": signing_secret}
    else:
        keys |= {"anon_key": settings.anon_key, "rerank_api_key": settings.rerank_api_key}
    return {variable_name(name): value for name, value in keys.items() if value}


def timeout_settings(function: Function) -> tuple[str, ...]:
    """The settings whose sum is the longest time that one request to this function can take."""
    if function.collection:
        # Add the time to read one document, since a worker may start one just before its deadline.
        return ("worker_deadline_seconds", "max_read_seconds")
    if function.name == "agent-handler":
        return ("max_wait_ms", "agent_deadline_seconds", "chat_timeout_seconds")
    return ("max_wait_ms",)


def timeout_seconds(function: Function, settings: Settings) -> int:
    waits: list[float] = [
        getattr(settings, name) / (1000 if name.endswith("_ms") else 1)
        for name in timeout_settings(function)
    ]
    return math.ceil(sum(waits)) + _SPARE_SECONDS


def variables_of(
    function: Function,
    cloud: Cloud,
    settings: Settings,
    collections: Mapping[Collection, CollectionState],
    bundle: Bundle,
    secrets: Mapping[str, str],
) -> dict[str, object]:
    """The OpenTofu variables for infra/<cloud>, except for the secrets' values."""
    if function.collection:
        # Allow max_workers requests that chunk, as many that embed, and two spare ones to answer
        # wake-ups.
        max_requests = 2 * collections[function.collection].max_workers + 2
        memory_mb = 1024 + math.ceil(settings.max_read_memory_bytes / MEGABYTE)
    else:
        max_requests, memory_mb = settings.deploy_max_requests, 1024
    common = {
        "name": settings.deploy_name,
        "function": function.name,
        "bundle": str(bundle.path),
        "bundle_sha256": bundle.sha256,
        "python_version": PYTHON_VERSION,
        "environment": environment_of(settings),
        "secret_fingerprints": {name: _fingerprint(value) for name, value in secrets.items()},
        "timeout_seconds": timeout_seconds(function, settings),
        "memory_mb": memory_mb,
    }
    if cloud == GCP:
        return common | {
            "project": settings.gcp_project,
            "region": settings.gcp_region,
            "max_requests": max_requests,
            "requests_per_instance": 1 if function.collection else _READER_REQUESTS_PER_INSTANCE,
        }
    reserved = max_requests if settings.aws_reserve_concurrency else None
    return common | {"region": settings.aws_region, "max_requests": reserved}


def _fingerprint(secret: str) -> int:
    """28 bits of the secret's hash: enough to notice a new key, and too few to recover it."""
    return int(hashlib.sha256(secret.encode()).hexdigest()[:7], 16)
