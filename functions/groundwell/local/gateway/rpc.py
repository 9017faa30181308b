"""`/rest/v1/rpc/NAME`, answered as PostgREST answers it."""

import json
from collections.abc import Mapping
from typing import NoReturn

from psycopg import sql
from werkzeug import Request, Response

from groundwell.local.gateway.catalog import Argument, Catalog, Function
from groundwell.local.gateway.errors import GatewayError
from groundwell.local.gateway.identity import Claims
from groundwell.local.gateway.transactions import Transactions

MAX_ROWS = 1000
_NOT_ARGUMENTS = {"apikey", "limit", "offset"}


def call_function(
    request: Request, name: str, claims: Claims, catalog: Catalog, transactions: Transactions
) -> Response:
    _check_request(request)
    query = {key: value for key, value in request.args.items() if key not in _NOT_ARGUMENTS}
    if query.get("select") == "*":
        del query["select"]

    if request.method == "POST":
        if query:
            hint = "Filter in the function. The embedded stack takes only `limit` and `offset`."
            raise GatewayError(400, "PGRST100", f"Unknown parameter {min(query)}", hint=hint)
        body, names = _read_body(request)
        function, settings = catalog.resolve(name, names, claims["role"])
        source = _call_with_body(function, names, body)
    else:
        function, settings = catalog.resolve(name, query.keys(), claims["role"])
        source = _call_with_query(function, query)

    settings |= {"request.method": request.method, "request.path": f"/rpc/{name}"}
    if request.method != "POST" or not function.volatile:
        settings["transaction_read_only"] = "on"
    row = transactions.run(claims, _as_json(function, source, request), settings)
    if function.returns == "void":
        return Response(status=204)
    reply = row[0] if row and row[0] is not None else b"null"
    return Response(reply, content_type="application/json; charset=utf-8")


def _check_request(request: Request) -> None:
    if request.method not in ("GET", "HEAD", "POST"):
        raise GatewayError(405, "PGRST101", f"Cannot use the {request.method} method on RPC")
    profile = "Content-Profile" if request.method == "POST" else "Accept-Profile"
    if (schema := request.headers.get(profile, "public")) != "public":
        raise GatewayError(406, "PGRST106", f"Invalid schema: {schema}", hint="Use public.")
    if request.method == "POST" and request.mimetype not in ("", "application/json"):
        raise GatewayError(415, "PGRST107", f"Content-Type not acceptable: {request.mimetype}")


def _read_body(request: Request) -> tuple[str, set[str]]:
    """The body's own text, which keeps numbers exact, and the names of its arguments."""
    try:
        text = request.get_data().decode() or "{}"
        arguments = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise GatewayError(400, "PGRST102", "Empty or invalid json")
    return text, set(arguments)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _call_with_body(function: Function, names: set[str], body: str) -> sql.Composable:
    given = [argument for argument in function.arguments if argument.name in names]
    call = _call(function, {each: sql.Identifier("body", each.name) for each in given})
    if not given:
        return call
    columns = sql.SQL(", ").join(
        sql.SQL("{} {}").format(sql.Identifier(each.name), sql.SQL(each.type)) for each in given
    )
    return sql.SQL("json_to_record({}) as body ({}), lateral {}").format(body, columns, call)


def _call_with_query(function: Function, query: Mapping[str, str]) -> sql.Composable:
    values = {
        each: sql.SQL("{}::{}").format(query[each.name], sql.SQL(each.type))
        for each in function.arguments
        if each.name in query
    }
    return _call(function, values)


def _call(function: Function, values: Mapping[Argument, sql.Composable]) -> sql.Composable:
    arguments = sql.SQL(", ").join(
        sql.SQL("variadic {} => {}" if argument.variadic else "{} => {}").format(
            sql.Identifier(argument.name), value
        )
        for argument, value in values.items()
    )
    return sql.SQL("{}({}) as _result").format(sql.Identifier("public", function.name), arguments)


def _as_json(function: Function, source: sql.Composable, request: Request) -> sql.Composable:
    is_row = function.returns == "row"
    rows = sql.SQL("select {} from {}").format(
        sql.SQL("_result.*" if is_row else "_result"), source
    )
    value = sql.SQL("_row" if is_row else "_row._result")
    if not function.returns_set:
        return sql.SQL("select to_json({}) from ({}) _row").format(value, rows)
    limit = min(_count(request, "limit", MAX_ROWS), MAX_ROWS)
    return sql.SQL("select coalesce(json_agg({}), '[]') from ({} limit {} offset {}) _row").format(
        value, rows, limit, _count(request, "offset", 0)
    )


def _count(request: Request, name: str, default: int) -> int:
    text = request.args.get(name, str(default))
    if not (text.isdecimal() and len(text) < 19):
        raise GatewayError(416, "PGRST103", f"`{name}` must be a whole number, zero or more")
    return int(text)
