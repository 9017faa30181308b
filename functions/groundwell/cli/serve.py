"""`serve`."""

import threading
from typing import Annotated

import typer

from groundwell.cli import terminal


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 takes requests from other machines.")
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", envvar="PORT", help="0 takes a free port."),
    ] = 8000,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="FUNCTION", help="Run only this function. Repeatable."),
    ] = None,
) -> None:
    """Run the four functions, their workers and /mcp for a Supabase project, in one process.

    It needs GROUNDWELL_SUPABASE_URL, GROUNDWELL_ANON_KEY and GROUNDWELL_SERVICE_KEY. Several
    copies share the work. SIGTERM or Ctrl-C stops it cleanly.
    """
    from groundwell.admin.cloud.catalog import FUNCTIONS, functions_named
    from groundwell.server import sockets, startup
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    names = [name.strip() for given in only or () for name in given.split(",")]
    functions = list(dict.fromkeys(f for name in names for f in functions_named(name)) or FUNCTIONS)
    startup.check_settings(functions, settings)
    with sockets.listen(host, port) as listener:
        models = startup.prepare_project(functions, settings)
        startup.load_models(models, settings, terminal.warn)

        from groundwell.server.large_scopes import watch_large_scopes
        from groundwell.server.process import Server

        server = Server(functions, settings)
        lines = [f"The {name} model is {spec or 'none'}." for name, spec in models.items()]
        lines.append(f"Serving {settings.supabase_url} at {sockets.origin(listener)}")
        terminal.show(*map(terminal.line, lines), stderr=True)
        if any(function.collection for function in functions):
            watching = (settings, terminal.warn)
            threading.Thread(target=watch_large_scopes, args=watching, daemon=True).start()
        server.run([listener])
