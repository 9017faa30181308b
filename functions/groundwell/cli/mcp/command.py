"""The `mcp` command."""

import logging
import re
from pathlib import Path
from typing import Annotated

import typer

from groundwell.cli import terminal
from groundwell.errors import InvalidRequestError


def mcp(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="FOLDER", help="The folder to index and serve. Default: the current repository."
        ),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option("--project", "-p", metavar="NAME", help="The project's name or id."),
    ] = None,
    contract: Annotated[
        str | None,
        typer.Option("--contract", "-c", metavar="NAME", help="The only contract to serve."),
    ] = None,
    prefix: Annotated[
        str, typer.Option(metavar="TEXT", help="Put this before each tool's name.")
    ] = "",
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP instead of stdio.")
    ] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback, set GROUNDWELL_MCP_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free port.")
    ] = 8765,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log details on stderr.")] = False,
) -> None:
    """Serve the tools to an editor or agent over MCP.

    It answers the handshake at once, starts the stack and indexes behind it, and picks up
    edits and branch switches before each answer.
    """
    from groundwell.cli.mcp import transport
    from groundwell.cli.mcp.server import Server
    from groundwell.cli.mcp.target import Target
    from groundwell.cli.mirror.files import readable_folder
    from groundwell.server.sockets import origin
    from groundwell.settings import Settings

    if not re.fullmatch(r"[A-Za-z0-9_-]{0,32}", prefix):
        raise InvalidRequestError(
            f"The prefix {prefix!r} would not give valid tool names.",
            "Use at most 32 letters, digits, underscores and hyphens.",
        )
    logging.basicConfig(level=logging.INFO if verbose else logging.WARNING)
    settings = Settings.from_environment()
    target = Target(None if folder is None else readable_folder(folder), project, contract)
    listener = transport.listen(host, port, settings.mcp_token) if http else None
    server = Server(settings, target, prefix)
    server.workspace.warm_up()
    if listener is None:
        server.run()
    else:
        terminal.show(f"Serving MCP at {origin(listener)}/mcp", stderr=True)
        transport.serve_http(server, listener, settings)
