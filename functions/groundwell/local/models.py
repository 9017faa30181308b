"""Sets a home's embedding models. The database stores the choice; settings can change it."""

from groundwell.engine.models.spec import ModelSpec
from groundwell.local.home import Choices
from groundwell.local.progress import Progress, Report
from groundwell.settings import Settings

_DEFAULT = "local"
_SWITCHES = """
select name, model, next_model from groundwell.collection_status
where name = any(%s) and next_model is not null order by name
"""


def named_models(settings: Settings) -> dict[str, str]:
    """By collection, the full spec (or `none`) that the settings ask for."""
    named = {
        "code": settings.code_model or settings.embedding_model,
        "knowledge": settings.knowledge_model or settings.embedding_model,
    }
    return {collection: _expand(text) for collection, text in named.items() if text}


def default_models() -> dict[str, str]:
    return dict.fromkeys(("code", "knowledge"), _expand(_DEFAULT))


def set_models(database_url: str, named: dict[str, str], choices: Choices, report: Report) -> None:
    """Set the named models and those awaited, and note in `choices` which must wait again."""
    # Skip settings that were already applied, so that they do not undo a later `model switch`.
    named = {
        collection: spec
        for collection, spec in named.items()
        if choices.models.get(collection) != spec or choices.awaited_models.get(collection) == spec
    }
    if not (named or choices.awaited_models):
        return
    from groundwell.admin.database import connect

    with connect(database_url) as connection:
        # A collection that has been given a model since then no longer waits for this one.
        idle = connection.execute("select name from groundwell.collections where model_id is null")
        awaited = choices.awaited_models
        wanted = {name: awaited[name] for (name,) in idle if name in awaited} | named
        ready = {spec for spec in set(wanted.values()) if _download(spec, report)}
        for collection, spec in wanted.items():
            if spec in ready:
                connection.execute("select groundwell.set_model(%s, %s)", [collection, spec])
        for collection, serving, coming in connection.execute(_SWITCHES, [list(named)]):
            switch = f"{serving} serves {collection} until {coming} has embedded everything."
            report(Progress(f"{switch} `groundwell status` shows how that goes.", warning=True))
    choices.models = choices.models | named
    choices.awaited_models = {name: spec for name, spec in wanted.items() if spec not in ready}


def _expand(text: str) -> str:
    return str(ModelSpec.parse(text) or "none")


def _download(spec: str, report: Report) -> bool:
    from groundwell.engine.models.embedder import ProviderError
    from groundwell.engine.models.local import ensure_downloaded, is_downloaded

    try:
        if not is_downloaded(spec):
            report(Progress("Downloading the embedding model (first run only)"))
            ensure_downloaded(spec)
    except ProviderError as error:
        advice = "Search works by keywords without it. The stack tries again when it next starts."
        report(Progress(f"{error} {advice}", warning=True))
        return False
    return True
