"""PostgREST's error body, and the status that it gives each SQLSTATE."""

import json
import re

import psycopg
from werkzeug import Response

# The first prefix that fits wins; anything else is a 400.
_STATUSES = (
    (409, ("23503", "23505")),
    (405, ("25006",)),
    (404, ("42883", "42P01")),
    (403, ("42501", "0L", "0P", "28")),
    (400, ("P0001",)),
    (500, ("53400", "42P17", "09", "25", "2D", "38", "39", "3B", "40", "54", "55", "58", "F0")),
    (503, ("08", "53", "57P01")),
    (500, ("57", "HV", "P0", "XX")),
)


class GatewayError(Exception):
    def __init__(
        self,
        status: int,
        code: str | None,
        message: str,
        *,
        details: str | None = None,
        hint: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.details = details
        self.hint = hint

    def response(self) -> Response:
        body = {"message": self.message, "hint": self.hint}
        # Supabase refuses a bad API key before PostgREST sees it, and gives no code.
        coded = {"code": self.code, "details": self.details} if self.code else {}
        return json_response({**coded, **body}, self.status)


def json_response(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body), status, content_type="application/json; charset=utf-8")


def from_database(error: psycopg.Error, role: str) -> GatewayError:
    code = error.sqlstate
    if code is None:
        return GatewayError(503, "PGRST001", "The connection to the database was lost.")
    if re.fullmatch(r"PT[1-5]\d\d", code):
        status = int(code[2:])
    elif code == "42501" and role == "anon":
        status = 401
    else:
        status = next((status for status, codes in _STATUSES if code.startswith(codes)), 400)
    said = error.diag
    return GatewayError(
        status,
        code,
        said.message_primary or "",
        details=said.message_detail,
        hint=said.message_hint,
    )
