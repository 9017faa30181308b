"""The OpenAI API: embeddings and streamed chat completions."""

import json
import re
import uuid

from tests.support.providers.server import FakeProvider, Reply, count_tokens

_WIDTHS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072}
_ENDINGS = {"stop": "stop", "length": "length", "blocked": "content_filter", "malformed": "stop"}
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}


def _signature(model, call_id):
    return {"google": {"thought_signature": call_id[::-1]}} if model.startswith("gemini") else None


class FakeOpenAI(FakeProvider):
    """Any embedding model but OpenAI's own has 384 dimensions, as on a compatible server.

    Chat models named `deepseek…` send `reasoning_content`, and those named `gemini…` sign their
    calls in `extra_content`. Each refuses a history that lacks what it sent.
    """

    name = "openai"
    spec = "openai:text-embedding-3-small@1536"

    def __init__(self):
        super().__init__()
        self.url += "/v1"

    def reset(self):
        super().reset()
        self.thought = "I should look this up."

    def error(self, status, message, kind="invalid_request_error", code=None):
        return Reply(status, {"error": {"message": message, "type": kind, "code": code}})

    def rate_limit(self, wait=1):
        reply = self.error(429, "Rate limit reached.", "tokens", "rate_limit_exceeded")
        reply.headers["Retry-After"] = str(wait)
        return reply

    def no_credit(self):
        return self.error(429, "No credit.", "insufficient_quota", "credit_balance_exhausted")

    def blocked_prompt(self):
        return Reply(events=[{"choices": [{"delta": {}, "finish_reason": "content_filter"}]}])

    def route(self, sent, scripted):
        given = sent.headers.get("authorization")
        self.require(given == f"Bearer {self.key}", f"Incorrect API key provided: {given}", 401)
        if sent.path == "/v1/embeddings":
            sent.texts = sent.body["input"]
            return scripted or self._embed(sent.body)
        self.require(sent.path == "/v1/chat/completions", "Not found.", 404)
        sent.results = [m["content"] for m in sent.body["messages"] if m["role"] == "tool"]
        return scripted or self._chat(sent.body)

    def _embed(self, body):
        sizes = [count_tokens(text) for text in body["input"]]
        self.require(sizes and all(sizes), "Input cannot be an empty string.")
        self.require(len(sizes) <= 2048, "Array too long.")
        self.require(max(sizes) <= 8192, "This model's maximum context length is 8192 tokens.")
        self.require(sum(sizes) <= 300_000, "Requested over the max 300000 tokens per request.")
        too_large = "Request too large for this model on tokens per min (TPM)."
        self.require(sum(sizes) <= self.quota.tokens, too_large, 429)
        self.require(body.get("encoding_format") == "float", "This fake only sends floats.")
        full = _WIDTHS.get(body["model"], 384)
        self.require(
            "dimensions" not in body or (body["model"] in _WIDTHS and body["dimensions"] <= full),
            "This model does not support specifying these dimensions.",
        )
        vectors = self.vectors(body["input"], body.get("dimensions", full))
        data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
        # Return the vectors in reverse, since the API promises their order only through `index`.
        return Reply(body={"object": "list", "model": body["model"], "data": data[::-1]})

    def _chat(self, body):
        self.require(body.get("stream"), "This fake only streams.")
        if body["model"].startswith("gpt-"):
            self.require(not {"max_tokens", "temperature"} & set(body), "Unsupported parameter.")
        else:
            self.require("tool_choice" not in body, "Unsupported parameter.")
        if body["model"].startswith(("gpt-5.6", "gpt-6")) and "tools" in body:
            self.require(
                body.get("reasoning_effort") == "none",
                "Function tools with reasoning_effort are not supported for this model.",
            )
        self.require(body.get("tools") != [], "Empty array: tools.")
        self.require("tools" in body or "tool_choice" not in body, "tool_choice needs tools.")
        self._check_messages(body["messages"], body["model"])
        turn = self.next_turn(body)
        return turn if isinstance(turn, Reply) else Reply(events=self._events(turn, body))

    def _check_messages(self, messages, model):
        unanswered, thinks = [], model.startswith("deepseek")
        for message in messages:
            fields = _MESSAGE_FIELDS | ({"reasoning_content"} if thinks else set())
            self.require(set(message) <= fields, "Unknown field in a message.")
            calls = message.get("tool_calls")
            self.require(calls != [], "Empty array: tool_calls.")
            self.require(calls or isinstance(message.get("content"), str), "Expected a string.")
            if message["role"] == "tool":
                self.require(message["tool_call_id"] in unanswered, "A result answers no call.")
                unanswered.remove(message["tool_call_id"])
                continue
            self.require(not unanswered, "Each tool_call_id must have a tool message.")
            if calls and thinks:
                passed = message.get("reasoning_content") == self.thought
                self.require(passed, "The `reasoning_content` must be passed back to the API.")
            for call in calls or ():
                signed = call.get("extra_content") == _signature(model, call["id"])
                self.require(signed, "Function call is missing a thought_signature.")
                self.require(re.fullmatch(r"[\w-]+", call["function"]["name"]), "Invalid name.")
                self.require(isinstance(call["function"]["arguments"], str), "Expected a string.")
                unanswered.append(call["id"])
        self.require(not unanswered, "Each tool_call_id must have a tool message.")

    def _events(self, turn, body):
        def chunk(delta, finish_reason=None):
            return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

        yield chunk({"role": "assistant", "content": ""})
        if body["model"].startswith("deepseek"):
            for half in (self.thought[:5], self.thought[5:]):
                yield chunk({"content": None, "reasoning_content": half})
        for fragment in turn.fragments():
            yield chunk({"content": fragment})
        for index, call in enumerate(turn.calls):
            opening = {"id": f"call_{uuid.uuid4().hex[:8]}", "function": {"name": call.name}}
            if signature := _signature(body["model"], opening["id"]):
                opening["extra_content"] = signature
            yield chunk({"tool_calls": [{"index": index, "type": "function", **opening}]})
            text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
            for half in (text[:5], text[5:]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
        if turn.ending == "cut":
            return
        calls_tools = turn.calls and turn.ending == "stop"
        yield chunk({}, "tool_calls" if calls_tools else _ENDINGS[turn.ending])
        if body.get("stream_options", {}).get("include_usage"):
            read, written = count_tokens(json.dumps(body)), count_tokens(turn.text) + 10
            yield {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
        yield "[DONE]"
