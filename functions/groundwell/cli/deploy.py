"""`deploy` and `bundle`."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundwell.cli import doctor, options, terminal

if TYPE_CHECKING:
    from groundwell.admin.cloud.rollout import Outcome
    from groundwell.admin.doctor import Finding
    from groundwell.settings import Settings

CloudName = Annotated[str, typer.Argument(metavar="gcp|aws", show_default=False)]
FunctionName = Annotated[
    str | None, typer.Argument(metavar="[FUNCTION]", help="Only this one. Default: all four.")
]


def deploy(
    cloud: CloudName,
    function: FunctionName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check, build and show the plan; change nothing.")
    ] = False,
    rotate_secret: Annotated[
        bool, typer.Option("--rotate-secret", help="Replace the secret that signs wake-ups.")
    ] = False,
    skip_doctor: Annotated[
        bool, typer.Option("--skip-doctor", help="Do not check the result.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Deploy the functions to Cloud Run or Lambda.

    It then connects the database to them and runs doctor. It reads its keys and its region from
    the settings, and names those that are missing.
    """
    from groundwell.admin.cloud import rollout
    from groundwell.admin.cloud.catalog import cloud_named, functions_named
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    outcome = rollout.deploy(
        cloud_named(cloud),
        functions_named(function),
        settings,
        _install,
        _say,
        dry_run=dry_run,
        rotate_secret=rotate_secret,
    )
    examined = not (dry_run or skip_doctor or outcome.not_deployed)
    findings = _examine(outcome, settings) if examined else iter(())
    if as_json:
        verdict = doctor.as_reply(findings)
        terminal.show_json(
            {
                "dryRun": dry_run,
                "folder": str(outcome.folder),
                "urls": outcome.urls,
                "functionsUrl": outcome.functions_url,
                "modelsSet": outcome.models_set,
                "doctor": verdict if examined else None,
            }
        )
        healthy = verdict["ok"]
    else:
        _show_outcome(outcome, dry_run)
        healthy = not examined or doctor.show_findings(findings)
    if not healthy:
        raise typer.Exit(1)


def bundle(
    cloud: CloudName,
    function: FunctionName = None,
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the zips go.")] = Path(
        "dist"
    ),
    as_json: options.Json = False,
) -> None:
    """Build the functions' zips, for a pipeline of your own. `deploy` does this itself."""
    from groundwell.admin.cloud.bundles import build_bundles
    from groundwell.admin.cloud.catalog import cloud_named, functions_named
    from groundwell.settings import MEGABYTE

    bundles = build_bundles(cloud_named(cloud), functions_named(function), output, _install)
    if as_json:
        terminal.show_json(
            {
                each.name: {
                    "path": str(built.path),
                    "sha256": built.sha256,
                    "zippedBytes": built.zipped_bytes,
                    "unzippedBytes": built.unzipped_bytes,
                }
                for each, built in bundles.items()
            }
        )
        return
    table = terminal.table("Bundle", "MB", "Unzipped", "SHA-256", numeric=("MB", "Unzipped"))
    for built in bundles.values():
        sizes = (f"{size / MEGABYTE:.1f}" for size in (built.zipped_bytes, built.unzipped_bytes))
        table.add_row(terminal.line(built.path), *sizes, built.sha256[:12])
    terminal.show(table)


def _examine(outcome: "Outcome", settings: "Settings") -> "Iterator[Finding]":
    from groundwell.admin.doctor import examine
    from groundwell.client import Client
    from groundwell.engine.store.replica import Replica

    key = str(settings.service_key)
    replica = Replica.named_by(settings, key, key)
    with Client(outcome.functions_url, key) as client:
        yield from examine(str(settings.database_url), client, replica=replica)


def _show_outcome(outcome: "Outcome", dry_run: bool) -> None:
    verb = "would be" if dry_run else "is now"
    lines = [f"The {name} model {verb} {spec}." for name, spec in outcome.models_set.items()]
    lines += [
        f"The {name} collection has no model, so it is searched by keyword. "
        f"Set GROUNDWELL_{name.upper()}_MODEL and its key, and deploy again."
        for name in outcome.without_model
    ]
    if dry_run:
        lines += ["This was a dry run: nothing was changed."]
    else:
        if outcome.not_deployed:
            lines += [
                f"Not deployed yet, so doctor did not run: {', '.join(outcome.not_deployed)}."
            ]
        lines += [
            f"OpenTofu's state is in {outcome.folder}. Keep that folder.",
            "Point the commands and `groundwell.connect()` at the functions with:",
            f"export GROUNDWELL_FUNCTIONS_URL={shlex.quote(outcome.functions_url)}",
        ]
    terminal.show_text("\n".join(lines))


def _install(label: str, packages: Sequence[str]) -> Path:
    from groundwell.cli.progress import Bars
    from groundwell.local.binaries import ensure_installed

    with Bars() as bars:
        return ensure_installed(label, packages, bars.show_step)


def _say(line: str) -> None:
    terminal.show(terminal.line(line), stderr=True)
