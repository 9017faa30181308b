"""One deploy: check, build, apply, and tell the database where its workers are."""

import fcntl
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from groundwell.admin.cloud import preflight
from groundwell.admin.cloud.bundles import build_bundles
from groundwell.admin.cloud.catalog import FUNCTIONS, INDEXERS, Cloud, Function, Install
from groundwell.admin.cloud.project import HostedProject
from groundwell.admin.cloud.tofu import Tofu
from groundwell.admin.cloud.variables import secrets_of, variables_of
from groundwell.api.base import Collection
from groundwell.engine.models.registry import chat_model_for
from groundwell.errors import ConfigurationError, ConflictError, InvalidRequestError
from groundwell.settings import Settings


@dataclass(frozen=True)
class Outcome:
    folder: Path
    urls: dict[str, str]
    """Of every function that is deployed, whether by this run or an earlier one."""
    models_set: dict[Collection, str]
    without_model: list[str]

    @property
    def not_deployed(self) -> list[str]:
        return [function.name for function in FUNCTIONS if function.name not in self.urls]

    @property
    def functions_url(self) -> str:
        """The value for GROUNDWELL_FUNCTIONS_URL."""
        return ",".join(f"{name}={url}" for name, url in self.urls.items())


def deploy(
    cloud: Cloud,
    functions: Sequence[Function],
    settings: Settings,
    install: Install,
    say: Callable[[str], None],
    *,
    dry_run: bool = False,
    rotate_secret: bool = False,
) -> Outcome:
    if rotate_secret and not set(INDEXERS) <= set(functions):
        raise InvalidRequestError(
            "Both indexers need the new signing secret.", "Leave out the function's name."
        )
    preflight.check_settings(cloud, functions, settings)
    project = HostedProject(str(settings.database_url))
    collections = project.collections()
    preflight.check_keys(settings)
    preflight.check_models(collections, settings)
    models = {
        name: spec
        for name, state in collections.items()
        if any(function.collection == name for function in functions)
        and (spec := preflight.model_to_set(name, state, settings))
    }

    with _deployment_folder(cloud, settings) as folder:
        tofu = Tofu.prepare(cloud, folder, install, say)
        deployed = {function: tofu.outputs(function) for function in FUNCTIONS}
        _check_target(cloud, settings, deployed.values())
        say("Building the bundles")
        bundles = build_bundles(cloud, functions, folder / "bundles", install)

        def apply(function: Function, *signing_secrets: str) -> None:
            say(f"{'Planning' if dry_run else 'Deploying'} {function.name}")
            keys = secrets_of(function, settings, ",".join(dict.fromkeys(signing_secrets)))
            inputs = variables_of(function, cloud, settings, collections, bundles[function], keys)
            tofu.apply(function, inputs, keys, dry_run=dry_run)

        current = _signing_secret(project, dry_run)
        coming = _new_secret() if rotate_secret else current
        for function in functions:
            apply(function, coming, current)
            if not dry_run:
                deployed[function] = tofu.outputs(function)
                if function.collection:
                    project.set_worker_url(function.collection, deployed[function]["url"])
                    project.note_chunker(function.collection)
        if not dry_run:
            # Last, so that every function has the key before a search needs it.
            for collection, spec in models.items():
                project.set_model(collection, spec)
        if rotate_secret and not dry_run:
            # Wherever this is interrupted, both indexers accept what the database signs with.
            project.set_signing_secret(coming)
            for function in INDEXERS:
                apply(function, coming)

    _say_whether_chat_is_on(functions, settings, say)
    return Outcome(
        folder,
        {function.name: found["url"] for function, found in deployed.items() if "url" in found},
        models,
        sorted(name for name, state in collections.items() if not (state.model or name in models)),
    )


def _say_whether_chat_is_on(
    functions: Sequence[Function], settings: Settings, say: Callable[[str], None]
) -> None:
    """A key that was given for embeddings turns chat on too, at its owner's expense."""
    if not any(function.name == "agent-handler" for function in functions):
        return
    if chat := chat_model_for(settings):
        say(f"Signed-in users can chat with {chat.name}; GROUNDWELL_CHAT_MODEL=none stops that.")
    else:
        say("There is no chat model, so agent-handler gives passages and no answer.")


def _signing_secret(project: HostedProject, dry_run: bool) -> str:
    """The Vault holds the only copy that lasts, so any machine can deploy one indexer."""
    if secret := project.signing_secret():
        return secret
    secret = _new_secret()
    if not dry_run:
        project.set_signing_secret(secret)
    return secret


def _new_secret() -> str:
    return secrets.token_urlsafe(32)


def _check_target(cloud: Cloud, settings: Settings, outputs: Iterable[dict[str, str]]) -> None:
    """Staging's settings must not take over production's functions."""
    location = "/".join(getattr(settings, name) for name in cloud.location_settings)
    target = f"{settings.supabase_url} in {location}"
    # A first deploy that failed, say on a misspelt region, has a target but no function to lose.
    if others := {each["target"] for each in outputs if "url" in each} - {target}:
        raise ConflictError(
            f"The deployment {settings.deploy_name!r} serves {others.pop()}, not {target}.",
            "Set GROUNDWELL_DEPLOY_NAME to make a second one, or remove the first.",
        )


@contextmanager
def _deployment_folder(cloud: Cloud, settings: Settings) -> Iterator[Path]:
    folder = settings.deploy_folder.expanduser().resolve() / f"{settings.deploy_name}-{cloud.name}"
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = (folder / "deploy.lock").open("w")
    except OSError as error:
        raise ConfigurationError(
            f"{folder} cannot be written to: {error.strerror}.", "Set GROUNDWELL_DEPLOY_FOLDER."
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(
                f"Another deploy is running in {folder}.", "Wait for it to end."
            ) from None
        yield folder
