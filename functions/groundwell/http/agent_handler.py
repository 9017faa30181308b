"""The `agent-handler` function."""

import contextvars
import itertools
from collections.abc import Iterator

from flask import Request, Response

from groundwell.api.agent import AgentEvent, AgentRequest, DoneEvent, ErrorEvent
from groundwell.engine.agent.admission import admit
from groundwell.engine.agent.loop import Agent, Events
from groundwell.engine.models.registry import chat_model_for
from groundwell.http.requests import caller_of, parse_request
from groundwell.http.serving import Handler, as_known_error, reply_response, serve
from groundwell.logs import log_event
from groundwell.settings import Settings


def create_handler(settings: Settings) -> Handler:
    def answer(request: Request) -> Response:
        caller = caller_of(request, settings)
        admitted = admit(caller, parse_request(request, AgentRequest, settings))
        model = chat_model_for(settings, admitted.definition.model)
        events = Agent(caller, admitted, model).events()
        if admitted.request.stream:
            return _event_stream(events)
        done = next(event for event in events if isinstance(event, DoneEvent))
        _log_outcome(done)
        return reply_response(done.reply)

    return serve("agent-handler", settings, answer)


def _event_stream(events: Events) -> Response:
    # Produce the first event before sending headers, so that a failed retrieval gets an HTTP
    # status.
    frames = _frames(next(events), events)
    # Run the stream in a copy of this context. It is read after the handler has returned, and its
    # log lines still need the request's id.
    context = contextvars.copy_context()
    response = Response(
        iter(lambda: context.run(next, frames, ""), ""),
        mimetype="text/event-stream",
        headers={"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"},
    )
    # Close the event generator with the response. The server does that when a write fails, which
    # ends the request to the provider.
    response.call_on_close(events.close)
    return response


def _frames(first: AgentEvent | None, events: Events) -> Iterator[str]:
    try:
        for event in itertools.chain([first], events):
            yield _frame(event)
    except Exception as error:
        yield _frame(ErrorEvent.model_validate(as_known_error(error).as_json()))


def _frame(event: AgentEvent | None) -> str:
    if event is None:
        return ":\n\n"
    _log_outcome(event)
    data = event.model_dump_json()
    # Escape Unicode line separators. JSON allows them, but some clients split lines at them.
    for character in "\x85\u2028\u2029":
        data = data.replace(character, f"\\u{ord(character):04x}")
    return f"event: {event.type}\ndata: {data}\n\n"


def _log_outcome(event: AgentEvent) -> None:
    if isinstance(event, DoneEvent):
        log_event(
            "answer", finishReason=event.reply.finish_reason, **event.reply.usage.model_dump()
        )
    elif isinstance(event, ErrorEvent):
        log_event("answer_failed", code=event.error.code)
