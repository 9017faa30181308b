"""`index`, `ingest`, `remove` and `retry`."""

from pathlib import Path
from typing import Annotated

import typer

from groundwell.cli import options, terminal
from groundwell.errors import ConfigurationError, InvalidRequestError
from groundwell.text.labels import counted

NoWait = Annotated[
    bool, typer.Option("--no-wait", help="Return once the files are stored; indexing goes on.")
]


def index(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The folder to mirror.")
    ] = Path(),
    project: Annotated[
        str | None,
        typer.Option(
            "--project",
            "-p",
            metavar="NAME",
            help="A project's name or id; a new name makes one. Default: the folder's own.",
        ),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Go on mirroring until Ctrl-C.")] = False,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Overwrite a hosted project's files that an app wrote."),
    ] = False,
    no_wait: NoWait = False,
    as_json: options.Json = False,
) -> None:
    """Mirror a folder of code into a project and index it.

    The files are those that git sees. Edits, renames and deletions are mirrored, so the
    project ends up holding the folder's files and no others.
    """
    from groundwell.cli import mirroring
    from groundwell.cli.mirror.files import readable_folder
    from groundwell.cli.progress import open_session

    if watch and as_json:
        raise InvalidRequestError("--watch never ends, so it has no JSON value.", "Give one.")
    folder = readable_folder(folder)
    session = open_session(writing=True)
    scope, mirror = mirroring.open_project(session, folder, project, replace=replace)
    changes = mirroring.mirror_project(session, mirror)
    mirroring.finish(session, scope, changes, wait=not no_wait, as_json=as_json)
    if watch:
        mirroring.watch(session, mirror)


def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files and folders.")],
    contract: Annotated[
        str,
        typer.Option(
            "--contract",
            "-c",
            metavar="NAME",
            help="A contract's name or id; a new name makes one.",
        ),
    ],
    source_type: Annotated[
        str | None,
        typer.Option(
            "--type", metavar="TYPE", help="A source type, such as transcript. Default: upload."
        ),
    ] = None,
    no_wait: NoWait = False,
    as_json: options.Json = False,
) -> None:
    """Store documents in a contract and index them.

    A document's path is its file name, or its path below a given folder; storing a path again
    replaces it. Giving a folder again also removes the documents that have left it.

    The newest document of type roadmap, research, plan, creative_brief or analysis is a recipe's
    record of that kind, unless the contract has such a deliverable.
    """
    from groundwell.cli import mirroring
    from groundwell.cli.mirror.uploads import UploadMirror, find_documents
    from groundwell.cli.progress import Bars, open_session
    from groundwell.settings import Settings

    documents = find_documents(paths, Settings.from_environment().home)
    session = open_session(writing=True)
    with session.scopes() as scopes:
        scope = scopes.find_or_create("knowledge", contract)
    mirror = UploadMirror(scope.id, source_type, session.settings, session.connection.machine)
    with session.database() as database, Bars() as bars:
        changes = mirror.sync(database, documents, bars.show_files)
    mirroring.finish(session, scope, changes, wait=not no_wait, as_json=as_json)


def remove(
    project: options.OnlyProject = None,
    contract: options.OnlyContract = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Delete a project or a contract from the embedded stack.

    Its rows and its index go. The files on disk stay.
    """
    from groundwell.cli.progress import open_session

    if project is None and contract is None:
        raise InvalidRequestError("There is nothing to remove.", "Give --project or --contract.")
    session = open_session(writing=True)
    if session.connection.stack is None:
        raise ConfigurationError(
            "A hosted project's rows belong to its app, so this does not delete them.",
            "Delete the row of `projects` or `contracts` in SQL, and the index follows.",
        )
    scope = session.scope(project, contract)
    if not yes:
        question = f"Delete the {scope.noun} {scope.name!r} and all of its rows?"
        terminal.confirm(question, f"This deletes the {scope.noun}'s rows.")
    with session.scopes() as scopes:
        scopes.remove(scope)
    if as_json:
        terminal.show_json({**scope.key, "name": scope.name})
    else:
        terminal.show(terminal.line(f"Removed the {scope.noun} {scope.name}."))


def retry(
    project: options.OnlyProject = None,
    contract: options.OnlyContract = None,
    as_json: options.Json = False,
) -> None:
    """Queue failed documents and vectors again."""
    from groundwell.cli.progress import open_session
    from groundwell.cli.session import BOTH

    session = open_session()
    targets: list[tuple[str, str | None]] = [(collection, None) for collection in BOTH]
    if project is not None or contract is not None:
        scope = session.scope(project, contract)
        targets = [(scope.collection, scope.id)]
    with session.database() as database:
        requeued = sum(
            count
            for target in targets
            for (count,) in database.execute("select groundwell.retry(%s, %s)", target)
        )
    if as_json:
        terminal.show_json({"requeued": requeued})
    else:
        terminal.show(f"Queued {counted(requeued, 'item')} again.")
