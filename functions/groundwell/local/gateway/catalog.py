"""The schema cache: functions' signatures and roles' settings, kept until `NOTIFY pgrst`."""

import threading
from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

import psycopg

from groundwell.admin.database import Connection, connect
from groundwell.errors import UnavailableError
from groundwell.local.gateway.errors import GatewayError

_FUNCTIONS = """
select
  p.proname,
  coalesce(inputs.arguments, '[]'),
  case
    when p.prorettype = 'void'::regtype then 'void'
    when t.typtype = 'c' or p.proargmodes && '{o,b,t}' then 'row'
    else 'scalar'
  end,
  p.proretset,
  p.provolatile = 'v',
  coalesce(p.proconfig, '{}')
from pg_proc p
join pg_type t on t.oid = p.prorettype
cross join lateral (
  select json_agg(json_build_object(
    'name', name, 'type', type, 'variadic', mode = 'v',
    'required', position <= p.pronargs - p.pronargdefaults
  )) as arguments
  from (
    select
      coalesce(a.name, '') as name,
      coalesce(a.mode, 'i') as mode,
      format('%s.%I', kind.typnamespace::regnamespace, kind.typname) as type,
      row_number() over (order by a.place) as position
    from unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes)
      with ordinality a (type, name, mode, place)
    join pg_type kind on kind.oid = a.type
    where coalesce(a.mode, 'i') in ('i', 'b', 'v')
  ) input
) inputs
where p.pronamespace = 'public'::regnamespace
  and p.prokind = 'f'
  and p.prorettype <> 'trigger'::regtype
"""
_ROLES = """
select rolname, rolconfig from pg_roles where rolconfig is not null and pg_has_role(oid, 'member')
"""


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    """Quoted and qualified."""
    variadic: bool
    required: bool


@dataclass(frozen=True)
class Function:
    name: str
    arguments: list[Argument]
    returns: Literal["void", "row", "scalar"]
    returns_set: bool
    volatile: bool
    settings: dict[str, str]

    def accepts(self, names: Set[str]) -> bool:
        required = {argument.name for argument in self.arguments if argument.required}
        return required <= names <= {argument.name for argument in self.arguments} - {""}


@dataclass(frozen=True)
class Schema:
    functions: list[Function]
    role_settings: dict[str, dict[str, str]]

    def matches(self, name: str, names: Set[str]) -> list[Function]:
        return [each for each in self.functions if each.name == name and each.accepts(names)]


class Catalog:
    def __init__(self, database_url: str) -> None:
        self._database_url = database_url
        self._lock = threading.Lock()
        self._listener: Connection | None = None
        self._schema: Schema | None = None

    def resolve(self, name: str, names: Set[str], role: str) -> tuple[Function, dict[str, str]]:
        """The function that takes these arguments, and the settings for the role's call of it."""
        schema = self._current(reload=False)
        if not schema.matches(name, names):
            # Reload once, since the function may be so new that its notification has not arrived.
            schema = self._current(reload=True)
        matches = schema.matches(name, names)
        signature = f"public.{name}({', '.join(sorted(names))})"
        if not matches:
            message = f"Could not find the function {signature} in the schema cache"
            raise GatewayError(404, "PGRST202", message)
        if len(matches) > 1:
            message = f"Could not choose the best candidate function for {signature}"
            raise GatewayError(300, "PGRST203", message, hint="Rename or drop an overload.")
        settings = dict(schema.role_settings.get(role, {}))
        # Set the function's own timeout before the call, since the timer starts with the statement.
        if timeout := matches[0].settings.get("statement_timeout"):
            settings["statement_timeout"] = timeout
        return matches[0], settings

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    def _current(self, *, reload: bool) -> Schema:
        with self._lock:
            try:
                if self._listener is None or self._listener.closed:
                    self._listener, self._schema = connect(self._database_url), None
                    # A standby cannot listen, and reloads only for a function that it lacks.
                    if self._listener.info.parameter_status("in_hot_standby") != "on":
                        self._listener.execute("listen pgrst")
                notified = list(self._listener.notifies(timeout=0))
                if reload or notified or self._schema is None:
                    self._schema = _read_schema(self._listener)
            except (psycopg.OperationalError, UnavailableError) as error:
                self.close()
                raise GatewayError(
                    503, "PGRST002", "The schema cache could not be read."
                ) from error
            return self._schema


def _read_schema(connection: Connection) -> Schema:
    functions = [
        Function(name, [Argument(**each) for each in inputs], returns, many, writes, _parse(config))
        for name, inputs, returns, many, writes, config in connection.execute(_FUNCTIONS)
    ]
    return Schema(functions, {role: _parse(config) for role, config in connection.execute(_ROLES)})


def _parse(config: list[str]) -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in config)
