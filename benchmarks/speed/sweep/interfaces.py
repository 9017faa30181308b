"""One way to make a read for each interface. Each raises if the read fails."""

import json
import select
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.labelled import Json
from benchmarks.product import Product
from benchmarks.speed.command_line import bare_script, run_command
from benchmarks.speed.lab import Lab
from benchmarks.speed.projects import DirectRpc
from benchmarks.speed.served import Served, served
from benchmarks.speed.sweep.reads import ASK, Read
from benchmarks.speed.workshop import InstantProvider
from groundwell.api.agent import DoneEvent
from groundwell.client import Client, function_url
from groundwell.engine.agent.admission import admit
from groundwell.engine.agent.loop import Agent
from groundwell.engine.caller import Caller
from groundwell.engine.dispatch import InProcess
from groundwell.engine.models.registry import chat_model_for
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import GroundwellError
from groundwell.settings import Settings

Call = Callable[[], object]
RpcCalls = Sequence[tuple[str, Json]]

_ROOT = Path(__file__).parents[3]
_CHAT = {"chat_model": "openai:instant", "max_agent_calls_per_minute": "1000000"}
# Answers each line of its input, a route and a body, with an empty line.
_NODE_CLIENT = """
import { createInterface } from "node:readline";
import { createClient } from "@supabase/supabase-js";
import { Groundwell } from "./dist/index.js";

const [url, token] = process.argv.slice(1);
const groundwell = new Groundwell(createClient(url, token, { realtime: { transport: Object } }));
for await (const line of createInterface(process.stdin)) {
  await groundwell.call(...JSON.parse(line));
  console.log();
}"""


class _BareHttp:
    """Posts JSON on a connection that stays open, and does not parse the reply."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc)
        self._headers = headers | {"Content-Type": "application/json", "Accept": "application/json"}

    def post(self, path: str, body: Json) -> bytes:
        # Reconnect if the server closed the idle socket, which then shows as readable.
        if self._connection.sock and select.select([self._connection.sock], [], [], 0)[0]:
            self._connection.close()
        self._connection.request("POST", path, json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        if response.status != 200 or b'"isError":true' in reply:
            raise GroundwellError(f"{path} failed: {reply.decode()}")
        return reply

    def close(self) -> None:
        self._connection.close()


class _RecordingRpc(Rpc):
    calls: list[tuple[str, Json]]

    def call(self, function: str, **arguments: Any) -> Any:
        self.calls.append((function, arguments))
        return super().call(function, **arguments)


@dataclass(frozen=True)
class Interfaces:
    """The clients for every interface. All of them act as the benchmark's user."""

    server: Served
    settings: Settings
    headers: dict[str, str]
    sql: DirectRpc
    python: Client
    node: "subprocess.Popen[str]"
    command_line: Product

    @contextmanager
    def for_rpcs(self, calls: RpcCalls) -> Iterator[dict[str, Call]]:
        with closing(_BareHttp(self.server.gateway_url, self.headers)) as gateway:
            yield {
                "sql": lambda: [self.sql.as_text(name, **arguments) for name, arguments in calls],
                "rpc": lambda: [gateway.post(f"/rest/v1/rpc/{name}", body) for name, body in calls],
            }

    @contextmanager
    def for_route(self, read: Read) -> Iterator[dict[str, Call]]:
        """`sql` and `rpc` repeat the calls that the route makes to the database."""
        url = self._url_of(read)
        with (
            self.for_rpcs(self._calls_of(read)) as floors,
            closing(_BareHttp(url, self.headers)) as http,
        ):
            calls = floors | {
                "serve": partial(http.post, urlsplit(url).path, read.body),
                "python": partial(self.python.ask, **read.body)
                if read.route is ASK
                else partial(self.python.send, read.route, read.body),
                "typescript": partial(self._ask_node, read),
            }
            if read.tool:
                params = {"name": read.tool[0], "arguments": read.tool[1]}
                message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                calls["mcp"] = partial(http.post, "/mcp", message)
            yield calls

    def for_command(self, read: Read, command: Sequence[str]) -> dict[str, Call]:
        """`script` is a new Python process that only makes the route's HTTP call."""
        return {
            "script": bare_script(self._url_of(read), self.server.token, read.body),
            "command": partial(run_command, self.command_line, command),
        }

    def _url_of(self, read: Read) -> str:
        return function_url(self.server.url, read.function) + read.route.path.rstrip("/")

    def _calls_of(self, read: Read) -> RpcCalls:
        rpc = _RecordingRpc(self.server.gateway_url, self.headers["apikey"], self.server.token)
        # The first request fills the caches that a running server has.
        for _ in range(2):
            rpc.calls = []
            request = read.route.request.model_validate(read.body)
            caller = Caller(rpc, self.settings)
            if read.route is ASK:
                agent = Agent(caller, admit(caller, request), chat_model_for(self.settings))
                (reply,) = (each.reply for each in agent.events() if isinstance(each, DoneEvent))
            else:
                reply = InProcess(caller).call(read.route, request)
            _check(read, reply.model_dump())
        return rpc.calls

    def _ask_node(self, read: Read) -> None:
        route = f"/{read.function}" + read.route.path.rstrip("/")
        print(json.dumps([route, read.body]), file=self.node.stdin, flush=True)
        if not (self.node.stdout and self.node.stdout.readline()):
            raise GroundwellError(f"The TypeScript client failed on {route}.")


def _check(read: Read, reply: Json) -> None:
    """Refuses a reply that is quick only because it is empty, or fell back on keywords."""
    degraded = reply.get("freshness", {}).get("degraded")
    if degraded or any(reply.get(part) == [] for part in ("hits", "citations", "tables")):
        raise GroundwellError(f"{read.body} got no full answer. {degraded or ''}")


def build_typescript_client() -> None:
    subprocess.run([_ROOT / "scripts/typescript", "run", "build"], check=True, stdout=sys.stderr)


@contextmanager
def open_interfaces(lab: Lab, database: str) -> Iterator[Interfaces]:
    with (
        closing(InstantProvider()) as provider,
        served(lab, database, chat := provider.settings | _CHAT) as server,
        Client(server.url, server.token) as client,
        subprocess.Popen(
            ["node", "--input-type=module", "--eval", _NODE_CLIENT, server.url, server.token],
            cwd=_ROOT / "clients/typescript",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as node,
    ):
        headers = {"apikey": lab.keys.anon_key, "Authorization": f"Bearer {server.token}"}
        settings = {"functions_url": server.url, "access_token": server.token}
        product = Product(lab.cache / "home", "none", settings)
        sql = DirectRpc(lab.as_user(database))
        yield Interfaces(server, Settings.model_validate(chat), headers, sql, client, node, product)
