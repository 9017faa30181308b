import itertools
import threading

import httpx
import pytest

from groundwell.api.agent import EVENTS
from groundwell.engine.agent.loop import Agent
from tests.support.providers import Call, Turn

QUESTION = "How is a password checked at login?"


def start_stream(world):
    return httpx.stream(
        "POST",
        f"{world.api.url}/functions/v1/agent-handler",
        json={"projectId": world.project, "prompt": QUESTION, "stream": True},
        headers={"Authorization": f"Bearer {world.api.token(world.owner)}"},
        timeout=30,
        trust_env=False,
    )


def test_events_come_in_order_and_their_text_is_the_answer(world, chat):
    chat.say(
        Turn("Looking.", (Call("search_codebase", {"query": "invoice total"}),)),
        "It is hashed [1] [99],\u2028\n\nevent: done\nsee `argv[99]`.",
    )
    events = world.events(QUESTION)
    kinds = (EVENTS.validate_python(event).type for event in events)
    order = " ".join(kind for kind, _ in itertools.groupby(kinds))
    assert order == "sources text usage tool sources tool text usage done"
    assert [("[1]" in e["text"], e["cites"]) for e in events if e.get("cites")] == [(True, [1])]
    assert [e["status"] for e in events if e["type"] == "tool"] == ["started", "finished"]
    assert (
        "".join(event["text"] for event in events if event["type"] == "text")
        == events[-1]["reply"]["answer"]
        == "Looking.\n\nIt is hashed [1],\u2028\n\nevent: done\nsee `argv[99]`."
    )


def test_a_stream_that_breaks_off_ends_in_an_error_not_in_half_an_answer(world, chat):
    chat.say(Turn("It is hashed with", ending="cut"))
    last = world.events(QUESTION)[-1]
    assert (last["type"], last["error"]["code"]) == ("error", "provider_unavailable")
    assert len(chat.chats) == 1


def test_with_no_key_a_stream_still_has_its_sources(world):
    sources, done = world.events(QUESTION)
    assert sources["sources"] == done["reply"]["citations"] != []


def test_a_disconnect_ends_the_providers_request(world, chat):
    chat.say(Turn("On and on. ", endless=True))
    with start_stream(world) as response:
        next(line for line in response.iter_lines() if line == "event: text")
    assert chat.hung_up.wait(20)
    assert len(chat.chats) == 1


@pytest.fixture
def ended(monkeypatch):
    """An event that is set when the agent has stopped working on a request."""
    ended, events = threading.Event(), Agent.events

    def watched(agent):
        try:
            yield from events(agent)
        finally:
            ended.set()

    monkeypatch.setattr(Agent, "events", watched)
    return ended


def test_after_a_disconnect_no_further_step_is_paid_for(world, chat, ended):
    hold = chat.hold()
    chat.say(*[Call("index_status")] * 12)
    with start_stream(world):
        assert hold.arrived.wait(20)
    hold.release()
    assert ended.wait(20)
    assert len(chat.chats) == 1


def test_a_stopped_question_is_not_sent_again_after_an_outage(world, one_chat, ended):
    hold = one_chat.hold()
    one_chat.fail(one_chat.outage(), 1)
    with start_stream(world):
        assert hold.arrived.wait(20)
    hold.release()
    assert ended.wait(20)
    assert len(one_chat.chats) == 1


def test_a_hung_provider_is_waited_for_only_once(world, chat):
    world.api.configure(chat_timeout_seconds=0.3)
    hold = chat.hold()
    chat.fail(chat.outage(), 1)  # Or, once released, it would take the next test's first turn.
    error = world.events(QUESTION)[-1]["error"]
    assert (error["code"], "in time" in error["message"]) == ("provider_unavailable", True)
    assert hold.arrived.wait(20)
    assert len(chat.chats) == 1
