"""`model switch` and `model cancel`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from groundwell.api.base import Collection
from groundwell.cli import options, terminal
from groundwell.errors import ConflictError, GroundwellError, InvalidRequestError
from groundwell.text.labels import counted

if TYPE_CHECKING:
    from groundwell.admin.switch import Estimate, Switch
    from groundwell.cli.session import Session

app = typer.Typer(help="Change the embedding model.", rich_markup_mode=None)

OnlyCollection = Annotated[
    Collection | None,
    typer.Option("--collection", metavar="code|knowledge", help="Default: both."),
]
_SHORTEST_PAUSE_SECONDS = 0.25
_RESUME_OR_CANCEL = "Fix that and run this again, or run `groundwell model cancel`."


@app.command()
def switch(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A provider, such as openai; none; or PROVIDER:NAME@WIDTH."
        ),
    ],
    only: OnlyCollection = None,
    yes: options.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the estimate.")] = False,
    wait: Annotated[bool, typer.Option(help="Show progress until the switch is done.")] = True,
    check: Annotated[bool, typer.Option(help="First try the model from this machine.")] = True,
    accept_refusals: Annotated[
        bool,
        typer.Option("--accept-refusals", help="Finish although the model refused many texts."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Embed everything with MODEL in the background, while the present model serves.

    MODEL takes over when it is complete. Stopping this command does not stop the switch; run it
    again to follow it, or to resume it after a failure.
    """
    from groundwell.admin.switch import Estimate, Switch
    from groundwell.cli.progress import open_owner_session
    from groundwell.cli.session import BOTH
    from groundwell.engine.models.spec import ModelSpec

    parsed = ModelSpec.parse(model)
    spec = str(parsed) if parsed else None
    session = open_owner_session()
    with session.database() as database:
        switches = [Switch(database, name) for name in ([only] if only else BOTH)]
        estimates = [each.estimate(spec) if spec else Estimate(0, 0) for each in switches]
        if not as_json:
            for each, estimate in zip(switches, estimates, strict=True):
                terminal.show(terminal.line(_plan(each, spec, estimate)))
        if not dry_run:
            if spec and check:
                _check(session, spec, switches[0].collection)
            if not yes and any(each.state().target != spec for each in switches):
                _confirm(estimates)
            for each in switches:
                each.start(spec, retry_refused=not accept_refusals)
                each.finish(accept_refusals=accept_refusals)
                _keep_choice(session, each.collection)
            for each in switches if wait else ():
                _follow(each, spec, accept_refusals)
        if as_json:
            outcomes = list(map(_outcome, switches, estimates))
            terminal.show_json({"collections": outcomes, "dryRun": dry_run})
        elif not dry_run:
            terminal.show(*(terminal.line(_standing(each)) for each in switches))


@app.command()
def cancel(only: OnlyCollection = None, as_json: options.Json = False) -> None:
    """Stop a switch, and keep the model that is serving."""
    from groundwell.admin.switch import Switch
    from groundwell.cli.progress import open_owner_session
    from groundwell.cli.session import BOTH

    with open_owner_session().database() as database:
        stopped = {name: Switch(database, name).cancel() for name in ([only] if only else BOTH)}
    cancelled = {name: spec for name, spec in stopped.items() if spec}
    if as_json:
        terminal.show_json({"cancelled": cancelled})
        return
    lines = [f"{name}: the switch to {spec} is cancelled." for name, spec in cancelled.items()]
    terminal.show(*map(terminal.line, lines or ["No switch is under way."]))


def _plan(each: "Switch", spec: str | None, estimate: "Estimate") -> str:
    present = each.state().model
    change = f"{present or 'none'} → {spec or 'none'}" if present != spec else spec or "none"
    if spec is None:
        return f"{each.collection}: {change}. Search will use keywords alone."
    texts = counted(estimate.texts, "text")
    return f"{each.collection}: {change}. {texts} to embed, about {estimate.tokens:,} tokens."


def _check(session: "Session", spec: str, collection: Collection) -> None:
    from groundwell.admin.switch import check_model
    from groundwell.local.stack import Stack

    is_embedded = session.connection.stack is not None
    if spec.startswith("local:") and not (is_embedded or _is_served(session, collection)):
        raise InvalidRequestError(
            "The deployed functions cannot run a local model.",
            "Use a hosted provider or an OpenAI-compatible server, or start `groundwell serve`.",
        )
    settings = Stack(session.settings).function_settings() if is_embedded else session.settings
    try:
        check_model(spec, collection, settings)
    except GroundwellError as error:
        elsewhere = "" if is_embedded else " If only the functions have the key, pass --no-check."
        hint = f"{error.hint or ''} Nothing was changed.{elsewhere}".strip()
        raise GroundwellError(error.message, hint, code=error.code) from error


def _is_served(session: "Session", collection: Collection) -> bool:
    from groundwell.admin.doctor.delivery import is_polled

    with session.database() as database:
        return is_polled(database, collection)


def _confirm(estimates: "list[Estimate]") -> None:
    tokens = sum(estimate.tokens for estimate in estimates)
    terminal.confirm(
        f"Switch, and embed about {tokens:,} tokens?" if tokens else "Switch?",
        "A switch replaces the present vectors, and needs your consent.",
        "Pass --yes to go ahead, or --dry-run for the estimate alone.",
    )


def _keep_choice(session: "Session", collection: Collection) -> None:
    from groundwell.local.stack import Stack

    if session.connection.stack:
        Stack(session.settings).stop_awaiting_model(collection)


def _follow(each: "Switch", spec: str | None, accept_refusals: bool) -> None:
    from groundwell.cli.progress import Bars

    total, last_error = 0, None
    # With no model to take over from, the new one serves at once and is followed until it is full.
    is_replacing = each.state().next_model is not None
    with Bars() as bars:
        while True:
            started = time.monotonic()
            each.finish(accept_refusals=accept_refusals)
            state = each.state()
            if state.target != spec:
                raise ConflictError(f"The switch of {each.collection} was cancelled or replaced.")
            if not state.next_model and (is_replacing or not state.left):
                return
            if state.has_refused_too_many and not accept_refusals:
                raise ConflictError(
                    f"{spec} refused {counted(state.next_refused, 'text')} of "
                    f"{each.collection}, so {state.model} goes on serving. {each.refusal()}",
                    f"{_RESUME_OR_CANCEL} With --accept-refusals they are found by keyword alone.",
                    code="switch_held",
                )
            if state.is_stalled:
                message = f"The switch of {each.collection} is held up. {state.error}"
                raise ConflictError(message, _RESUME_OR_CANCEL, code="switch_held")
            if state.error and state.error != last_error:
                terminal.warn(f"{state.error} The indexer will try again.")
            total, last_error = max(total, state.left), state.error
            bars.show(f"Embedding {each.collection}", total - state.left, total)
            # Counting a large queue takes a while, so keep this to a tenth of the time.
            time.sleep(max(_SHORTEST_PAUSE_SECONDS, 9 * (time.monotonic() - started)))


def _standing(each: "Switch") -> str:
    state = each.state()
    if state.target is None:
        return f"{each.collection}: no model is set."
    if state.next_model:
        return f"{each.collection}: {state.target} is being filled; see `groundwell status`."
    refused = f" It refused {counted(state.refused, 'text')}." if state.refused else ""
    left = f" It has {counted(state.left, 'text')} to embed." if state.left else ""
    return f"{each.collection}: {state.model} is serving.{left}{refused}"


def _outcome(each: "Switch", estimate: "Estimate") -> dict[str, object]:
    state = each.state()
    return {
        "name": each.collection,
        "model": state.model,
        "nextModel": state.next_model,
        "estimatedTexts": estimate.texts,
        "estimatedTokens": estimate.tokens,
    }
