"""The console's place at the API URL."""

import time
from wsgiref.types import WSGIApplication

from groundwell.local.keys import Keys

_PATH = "/console"
_SESSION_SECONDS = 15 * 60


def console_url(api_url: str, keys: Keys) -> str:
    """A browser sends no fragment, so the key reaches no log and no Referer."""
    return f"{api_url}{_PATH}/#key={keys.console_key}"


def with_console(rest: WSGIApplication, keys: Keys) -> WSGIApplication:
    from werkzeug.middleware.dispatcher import DispatcherMiddleware

    from groundwell.local.console.app import create_console

    def open_session() -> dict[str, str]:
        claims = {"role": "service_role", "exp": int(time.time()) + _SESSION_SECONDS}
        return {"anonKey": keys.anon_key, "token": keys.sign(claims)}

    return DispatcherMiddleware(rest, {_PATH: create_console(keys.console_key, open_session)})
