"""The console's place at the API URL."""

from wsgiref.types import WSGIApplication

from groundwell.local.keys import Keys

_PATH = "/console"


def console_url(api_url: str, keys: Keys) -> str:
    """The console's link. The key is in the fragment, so it reaches no log and no Referer."""
    return f"{api_url}{_PATH}/#key={keys.console_key}"


def with_console(rest: WSGIApplication, keys: Keys, owner_url: str) -> WSGIApplication:
    from werkzeug.middleware.dispatcher import DispatcherMiddleware

    from groundwell.local.console.app import create_console
    from groundwell.local.console.routes import console_routes

    console = create_console(keys.console_key, console_routes(keys, owner_url))
    return DispatcherMiddleware(rest, {_PATH: console})
