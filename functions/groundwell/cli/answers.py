"""A streamed answer, for a terminal."""

import json
from collections.abc import Iterable

from rich.text import Text

from groundwell.api.agent import AgentEvent, AgentReply, DoneEvent, TextEvent, ToolEvent
from groundwell.cli import terminal
from groundwell.cli.hits import citation, show_hits

_PASSAGES_SHOWN = 5


def show_answer(events: Iterable[AgentEvent]) -> None:
    mid_line = False

    def end_line() -> None:
        nonlocal mid_line
        if mid_line:
            print(flush=True)
        mid_line = False

    try:
        for event in events:
            if isinstance(event, TextEvent) and event.text:
                print(terminal.safe(event.text), end="", flush=True)
                mid_line = not event.text.endswith("\n")
            elif isinstance(event, ToolEvent) and event.status == "started":
                end_line()
                call = f"{event.name} {json.dumps(event.args, ensure_ascii=False)}"
                terminal.show(terminal.line(f"› {call}", "dim"), stderr=True)
            elif isinstance(event, DoneEvent):
                end_line()
                _show_sources(event.reply)
    finally:
        # End the answer's line even after an error, so that the error's message starts on a new
        # one.
        end_line()


def _show_sources(reply: AgentReply) -> None:
    if reply.answer is None:
        show_hits(reply.citations[:_PASSAGES_SHOWN], most_lines=6)
        rest = reply.citations[_PASSAGES_SHOWN:]
    else:
        rest = reply.citations
    if rest:
        title = "Sources" if any(each.cited for each in rest) else "Also retrieved"
        terminal.show("", Text(title, "bold"), *(citation(each.number, each) for each in rest))
    if reply.notice:
        terminal.warn(reply.notice)
    terminal.warn_unless_fresh(reply.freshness)
