"""An entry point whose handler, and so whose settings, each test chooses."""

import flask


def handle(request):
    return flask.current_app.config["HANDLER"](request)
