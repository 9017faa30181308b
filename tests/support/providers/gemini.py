"""The Gemini API: `batchEmbedContents` and `streamGenerateContent`."""

import base64
import hashlib
import json
import re
import uuid

from tests.support.providers.server import FakeProvider, Reply, count_tokens

_STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_WINDOWS = {"gemini-embedding-2": 8192, "gemini-embedding-001": 2048}
_PREFIX = re.compile(r"^(title: none \| text: |task: [a-z ]+ \| query: )")
_ENDINGS = {
    "stop": "STOP",
    "length": "MAX_TOKENS",
    "blocked": "SAFETY",
    "malformed": "MALFORMED_FUNCTION_CALL",
}


def _signature(call):
    digest = hashlib.sha256(json.dumps([call.get("id"), call["name"]]).encode()).digest()
    return b"\xfb\xff" + digest  # Its base64 differs between the two alphabets.


class FakeGemini(FakeProvider):
    name = "gemini"
    spec = "gemini:gemini-embedding-2@768"

    def error(self, status, message, details=()):
        name = _STATUSES.get(status, "UNAVAILABLE")
        error = {"code": status, "message": message, "status": name, "details": list(details)}
        return Reply(status, {"error": error})

    def rate_limit(self, wait=1):
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait}s"}
        message = "You exceeded your current quota, please check your plan and billing details."
        return self.error(429, message, [retry])

    def no_credit(self):
        return self.error(429, "Your prepayment credits are depleted.")

    def blocked_prompt(self):
        return Reply(events=[{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}])

    def route(self, sent, scripted):
        path = re.fullmatch(r"/v1/models/([^:]+):(\w+)(\?alt=sse)?", sent.path)
        self.require(path, "Not found.", 404)
        if sent.headers.get("x-goog-api-key") != self.key:
            return self.error(400, "API key not valid.", [{"reason": "API_KEY_INVALID"}])
        self.require(int(sent.headers.get("x-server-timeout", 10)) >= 10, "Deadline too short.")
        if path[2] == "batchEmbedContents":
            parts = [request["content"]["parts"] for request in sent.body["requests"]]
            sent.texts = [_PREFIX.sub("", " ".join(p["text"] for p in each)) for each in parts]
            return scripted or self._embed(path[1], sent)
        self.require(path[2] == "streamGenerateContent", "Not found.", 404)
        parts = (part for content in sent.body["contents"] for part in content["parts"])
        results = [p["functionResponse"]["response"] for p in parts if "functionResponse" in p]
        sent.results = [result.get("output") or json.dumps(result) for result in results]
        return scripted or self._chat(sent.body)

    def _embed(self, model, sent):
        requests = sent.body["requests"]
        self.require(model in _WINDOWS, f"models/{model} is not found.", 404)
        self.require(len(requests) <= 100, "At most 100 requests can be in one batch.")
        self.require(all(sent.texts), "The content is empty.")
        for request in requests:
            self.require("autoTruncate" not in request, "Unknown name autoTruncate.")
            self.require(model.endswith("001") or "taskType" not in request, "No task type.")
        dimensions = requests[0].get("outputDimensionality", 3072)
        self.require(dimensions <= 3072, "output_dimensionality is out of range.")
        # Like the real one, it truncates in silence.
        texts = [text[: 4 * _WINDOWS[model]] for text in sent.texts]
        return Reply(body={"embeddings": [{"values": v} for v in self.vectors(texts, dimensions)]})

    def _chat(self, body):
        config = body.get("generationConfig", {})
        thinking = json.dumps(config.get("thinkingConfig", {})).lower()
        self.require(not {"temperature", "topP", "topK"} & set(config), "Deprecated field.")
        self.require("budget" not in thinking and "minimal" not in thinking, "Bad thinking level.")
        names = [d["name"] for t in body.get("tools", ()) for d in t["functionDeclarations"]]
        self.require(len(names) == len(set(names)), "Duplicate function declaration.")
        self._check_contents(body["contents"])
        turn = self.next_turn(body)
        return turn if isinstance(turn, Reply) else Reply(events=self._events(turn, body))

    def _check_contents(self, contents):
        self.require(contents[0]["role"] == contents[-1]["role"] == "user", "Bad turn order.")
        unanswered = []
        for position, content in enumerate(contents):
            parts = content.get("parts")
            self.require(content["role"] in ("user", "model"), "Please use a valid role.")
            self.require(parts and all(parts), "contents.parts must not be empty.")
            answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
            self.require(
                [(answer.get("id"), answer["name"]) for answer in answers] == unanswered,
                "Function response parts must match the function call parts of the turn before.",
            )
            calling = [part for part in parts if "functionCall" in part]
            unanswered = [(p["functionCall"].get("id"), p["functionCall"]["name"]) for p in calling]
            if calling:
                self.require(contents[position - 1]["role"] == "user", "A call must follow a user.")
                # Signatures are checked since the user last wrote.
                later = (c for c in contents[position:] if c["role"] == "user")
                if not any("text" in part for content in later for part in content["parts"]):
                    given = base64.urlsafe_b64decode(calling[0].get("thoughtSignature", ""))
                    expected = _signature(calling[0]["functionCall"])
                    self.require(given == expected, "Function call is missing a thought_signature.")
        self.require(not unanswered, "A function call has no response.")

    def _events(self, turn, body):
        def chunk(parts, **candidate):
            return {"candidates": [{"content": {"role": "model", "parts": parts}, **candidate}]}

        for fragment in turn.fragments():
            yield chunk([{"text": fragment}])
        parts = [
            {"functionCall": {"id": uuid.uuid4().hex[:8], "name": c.name, "args": c.arguments}}
            for c in turn.calls
        ]
        # The first call carries the signature or, when there is none, an empty last part.
        signature = _signature(parts[0]["functionCall"]) if parts else b"\xfb\xffthoughts"
        parts = parts or [{"text": ""}]
        parts[0]["thoughtSignature"] = base64.b64encode(signature).decode()
        if turn.ending != "cut":
            usage = {
                "promptTokenCount": count_tokens(json.dumps(body)),
                "candidatesTokenCount": count_tokens(turn.text),
                "thoughtsTokenCount": 10,
            }
            yield chunk(parts, finishReason=_ENDINGS[turn.ending]) | {"usageMetadata": usage}
