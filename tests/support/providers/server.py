"""What both fake providers share: the server, the record of requests and the script."""

import json
import math
import re
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PATIENCE = 60


def bag_of_words(text, dimensions):
    """Deterministic, and near for texts that share words. Not of unit length."""
    vector = [0.0] * dimensions
    for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]", text) or [text]:
        number = zlib.crc32(word.lower().encode())
        vector[number % dimensions] += 2.0
    return vector


def count_tokens(text):
    return -(-len(text.encode()) // 4)


@dataclass
class Reply:
    """`body` is JSON, raw bytes, or None to drop the connection. `events` are sent as a stream."""

    status: int = 200
    body: Any = None
    headers: dict = field(default_factory=dict)
    events: Any = None


@dataclass
class Call:
    """A tool call for the chat model to make. `arguments` may be a string that is not JSON."""

    name: str
    arguments: Any = field(default_factory=dict)


@dataclass
class Turn:
    """A reply for the chat model to give."""

    text: str = ""
    calls: tuple = ()
    ending: str = "stop"
    """Or `length`, `blocked`, `malformed`, or `cut` for a stream that just ends."""
    endless: bool = False
    """Repeats its text until the client hangs up, which sets the provider's `hung_up`."""

    def fragments(self):
        yield from (self.text[start : start + 7] for start in range(0, len(self.text), 7))
        deadline = time.monotonic() + PATIENCE
        while self.endless and time.monotonic() < deadline:
            time.sleep(0.01)
            yield self.text


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    texts: list = field(default_factory=list)
    """The texts to embed, without Gemini's task prefix."""
    status: int | None = None
    results: list = field(default_factory=list)
    """The tool results in a chat request, as text."""

    @property
    def text(self):
        """Every string in the body."""
        return "\n".join(_strings(self.body))


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


class Quota:
    """An account's limits for one minute of embedding. The minute lasts until `start_minute`."""

    def __init__(self, tokens=math.inf, texts=math.inf):
        self.tokens, self.texts = tokens, texts
        self.start_minute()

    def start_minute(self):
        self._used = []

    def admit(self, texts):
        used = [*self._used, *map(count_tokens, texts)]
        if fits := sum(used) <= self.tokens and len(used) <= self.texts:
            self._used = used
        return fits


class Hold:
    """Keeps one request in flight: wait for `arrived`, act, then `release()`."""

    def __init__(self, text):
        self.text = text
        self.arrived = threading.Event()
        self.released = threading.Event()

    def release(self):
        self.released.set()


class RefusedError(Exception):
    def __init__(self, reply):
        self.reply = reply


class FakeProvider:
    name: str
    spec: str
    key = "fake-key-for-tests"

    def __init__(self):
        self._lock = threading.Lock()
        self._holds = []
        self.reset()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.recover()
        self._server.shutdown()
        self._server.server_close()

    @property
    def settings(self):
        return {f"{self.name}_api_key": self.key, f"{self.name}_base_url": self.url}

    @property
    def environment(self):
        return {f"GROUNDWELL_{name.upper()}": value for name, value in self.settings.items()}

    # The record

    @property
    def embedded(self):
        """Every text that was given a vector, in order."""
        return [text for sent in self.requests if sent.status == 200 for text in sent.texts]

    @property
    def chats(self):
        return [sent for sent in self.requests if "embed" not in sent.path.lower()]

    # The script

    def reset(self):
        self.recover()
        self.requests = []
        self.hung_up = threading.Event()
        self._turns = deque()

    def recover(self):
        """End every scripted fault, and keep the record."""
        self.delay = 0
        self.quota = Quota()
        self.width = None
        """Set it to return vectors of this width, whatever was asked for."""
        self._always = None
        self._failures = {}
        self._refused = {}
        for hold in self._holds:
            hold.release()
        self._holds = []

    def fail(self, reply, request=None):
        """Answer the Nth request from now with `reply`; without N, every one until `recover`."""
        if request is None:
            self._always = reply
        else:
            self._failures[len(self.requests) + request] = reply

    def refuse(self, text, status=400):
        """Fail every request that would embed a text holding `text`."""
        self._refused[text] = status

    def hold(self, text=""):
        """Hold the next request whose body holds `text`."""
        self._holds.append(hold := Hold(text))
        return hold

    def say(self, *turns):
        """Queue chat replies: strings, `Call`s, `Turn`s, or functions of the request's body."""
        self._turns.extend(turns)

    def outage(self):
        return self.error(503, "The service is currently unavailable.")

    def dropped_connection(self):
        return Reply(body=None)

    def retired_model(self):
        return self.error(404, "The model does not exist.")

    # Serving

    def serve(self, sent):
        with self._lock:
            self.requests.append(sent)
            scripted = self._failures.pop(len(self.requests), None) or self._always
            body = json.dumps(sent.body, ensure_ascii=False)
            waiting = (h for h in self._holds if h.text in body and not h.arrived.is_set())
            if hold := next(waiting, None):
                hold.arrived.set()
        if hold:
            hold.released.wait(PATIENCE)
        time.sleep(self.delay)
        try:
            reply = self.route(sent, scripted)
        except RefusedError as refusal:
            reply = refusal.reply
        sent.status = reply.status if reply.body is not None or reply.events else 0
        return reply

    def require(self, condition, message, status=400):
        if not condition:
            raise RefusedError(self.error(status, message))

    def vectors(self, texts, dimensions):
        if not self.quota.admit(texts):
            raise RefusedError(self.rate_limit(wait=60))
        for text in texts:
            for marker, status in self._refused.items():
                self.require(marker not in text, f"Cannot process: {text}", status)
        return [bag_of_words(text, self.width or dimensions) for text in texts]

    def next_turn(self, body):
        turn = self._turns.popleft() if self._turns else "The passages answer this [1]."
        turn = turn(body) if callable(turn) else turn
        if isinstance(turn, Call):
            return Turn(calls=(turn,))
        return Turn(turn) if isinstance(turn, str) else turn


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.provider.serve(Received(self.path, headers, body))
        try:
            self._send(reply)
        except ConnectionError:
            self.server.provider.hung_up.set()

    def _send(self, reply):
        if reply.body is None and reply.events is None:
            return
        self.send_response(reply.status)
        kind = "text/event-stream" if reply.events else "application/json"
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.events is None:
            raw = isinstance(reply.body, bytes)
            self.wfile.write(reply.body if raw else json.dumps(reply.body).encode())
        for event in reply.events or ():
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"data: {data}\n\n".encode())

    def log_message(self, *_):
        pass
