import pytest

from groundwell.api.conversation import FunctionCall, Part, ToolDeclaration, Turn
from groundwell.engine.models.embedder import (
    InputRejectedError,
    ProviderError,
    ProviderMisconfiguredError,
    ProviderUnavailableError,
)
from groundwell.engine.models.registry import chat_model_for
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings
from tests.support.providers import Reply

HELLO = Turn(role="user", content="Hello")


def complete(provider, turns=(HELLO,), **settings):
    model = chat_model_for(Settings(**provider.settings, **settings))
    return list(model.stream("Be brief.", turns, [ToolDeclaration(name="look")]))[-1]


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({}, None),
        ({"gemini_api_key": "fake"}, "gemini:gemini-4-hydrogen"),
        ({"openai_api_key": "fake"}, "openai:gpt-6-luna"),
        ({"gemini_api_key": "fake", "chat_model": "none"}, None),
        ({"gemini_api_key": "fake", "chat_model": "openai:qwen3:8b"}, "openai:qwen3:8b"),
    ],
)
def test_a_key_turns_answers_on_and_the_setting_overrides_it(settings, name, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "ambient")
    assert getattr(chat_model_for(Settings(**settings)), "name", None) == name


def test_a_model_without_a_provider_is_refused():
    with pytest.raises(ConfigurationError, match="openai:NAME"):
        chat_model_for(Settings(chat_model="gpt-6-luna"))


def test_the_thinking_level_is_a_setting(gemini):
    complete(gemini, thinking_level="high")
    complete(gemini, thinking_level="default")
    high, default = (sent.body["generationConfig"] for sent in gemini.chats)
    assert list(high["thinkingConfig"].values()) == ["HIGH"]
    assert "thinkingConfig" not in default


def test_a_reasoning_effort_that_rules_out_tools_names_its_setting(openai):
    with pytest.raises(ProviderMisconfiguredError, match="GROUNDWELL_REASONING_EFFORT"):
        complete(openai, reasoning_effort="high")


def test_a_compatible_server_is_sent_few_fields(openai):
    complete(openai, chat_model="openai:qwen3:8b")
    expected = {"model", "messages", "stream", "stream_options", "max_tokens", "tools"}
    assert set(openai.chats[0].body) == expected


def test_calls_that_share_an_index_or_lack_an_id_stay_apart(openai):
    function = {"name": "look", "arguments": ""}
    calls = [
        {"index": index, "id": i, "function": function}
        for index, i in [(0, "a"), (0, "b"), (1, None)]
    ]
    choice = {"delta": {"tool_calls": calls}, "finish_reason": "stop"}
    openai.say(Reply(events=[{"choices": [choice]}]))
    assert len({part.function_call.id for part in complete(openai).parts} - {None}) == 3


def test_an_error_in_the_middle_of_a_stream_is_an_outage(provider):
    provider.say(Reply(events=[provider.outage().body]))
    with pytest.raises(ProviderUnavailableError):
        complete(provider)


def test_the_fakes_refuse_an_unanswered_call(provider):
    calling = Turn(role="model", parts=[Part(function_call=FunctionCall(id="a", name="look"))])
    with pytest.raises(InputRejectedError):
        complete(provider, [HELLO, calling, HELLO])


@pytest.mark.parametrize("status", [400, 503])
def test_an_error_gives_the_servers_reason_but_not_the_key(provider, status):
    provider.fail(provider.error(status, f"Roles must alternate, says {provider.key}."))
    with pytest.raises(ProviderError, match='It said: "Roles must alternate, says …"'):
        complete(provider)
