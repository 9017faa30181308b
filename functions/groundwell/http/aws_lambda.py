"""Serves a function behind a Lambda function URL, with its keys from Secrets Manager."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import boto3
from apig_wsgi import make_lambda_handler
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from flask import Request, Response

from groundwell.errors import ConfigurationError, GroundwellError, UnavailableError
from groundwell.http.serving import Handler, serve
from groundwell.logs import log_event, log_to_stderr
from groundwell.settings import MEGABYTE, Settings

REFRESH_SECONDS = 300
_RETRY_SECONDS = 10
_LARGEST_REPLY = 6 * MEGABYTE
_IMPATIENT = Config(connect_timeout=2, read_timeout=3, retries={"total_max_attempts": 2})

Event = dict[str, Any]
_Adapted = Callable[[Event, object], Event]


class LambdaFunction:
    """The secret that SECRET_ARN names is a JSON object of `GROUNDWELL_` variables. It is read
    for the first request and every five minutes after, so a warm instance sees a new key."""

    def __init__(
        self,
        create_handler: Callable[[Settings], Handler],
        environment: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.time,
    ) -> None:
        log_to_stderr()
        self._create_handler = create_handler
        self._environment = environment
        self._clock = clock
        self._secrets = boto3.client("secretsmanager", config=_IMPATIENT)
        self._handle: _Adapted | None = None
        self._refresh_at = 0.0

    def __call__(self, event: Event, context: object) -> Event:
        reply = self._current_handler()(event, context)
        # Lambda would answer with a bare 502.
        if len(json.dumps(reply, ensure_ascii=False).encode()) > _LARGEST_REPLY:
            too_large = GroundwellError(
                "The reply is over Lambda's limit of 6 MB.",
                "Ask for a smaller limit or budget.",
                code="reply_too_large",
            )
            return self._refusing(too_large)(event, context)
        return reply

    def _current_handler(self) -> _Adapted:
        if self._handle is None or self._clock() >= self._refresh_at:
            try:
                settings = Settings.from_environment({**self._environment, **self._read_secret()})
                self._handle = _adapt(self._create_handler(settings))
                self._refresh_at = self._clock() + REFRESH_SECONDS
            except GroundwellError as error:
                log_event("settings_unreadable", logging.ERROR, reason=error.message)
                self._refresh_at = self._clock() + _RETRY_SECONDS
                # The keys that were read before most likely still work.
                return self._handle or self._refusing(error)
        return self._handle

    def _refusing(self, error: GroundwellError) -> _Adapted:
        """Served like any other error: without CORS headers, a browser would hide it."""

        def refuse(_: Request) -> Response:
            raise error

        name = self._environment.get("AWS_LAMBDA_FUNCTION_NAME", "lambda")
        origins = self._environment.get("GROUNDWELL_CORS_ORIGINS", "")
        return _adapt(serve(name, Settings(cors_origins=origins), refuse))

    def _read_secret(self) -> dict[str, str]:
        if not (secret_id := self._environment.get("SECRET_ARN")):
            return {}
        try:
            variables = json.loads(
                self._secrets.get_secret_value(SecretId=secret_id)["SecretString"]
            )
        except (BotoCoreError, ClientError) as error:
            # AWS's own message names the account and the role, and any caller may see this one.
            raise UnavailableError(
                f"The function's secret could not be read ({_cause(error)}).",
                "Try again; if it persists, run `groundwell deploy aws`.",
            ) from error
        except (KeyError, ValueError):
            variables = None
        if not isinstance(variables, dict):
            raise ConfigurationError(
                "The function's secret is not a JSON object.",
                'Store it as {"GROUNDWELL_NAME": "value"}.',
            )
        return variables


def _cause(error: Exception) -> str:
    code = error.response["Error"].get("Code") if isinstance(error, ClientError) else None
    return code or type(error).__name__


def _adapt(handler: Handler) -> _Adapted:
    """The whole reply is gathered first: Python's runtime cannot stream."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return handler(Request(environ))(environ, start_response)

    return make_lambda_handler(application)
