"""The `/rerank` API, in the dialect that `server` names."""

from tests.support.providers.server import FakeProvider, Reply, count_tokens


class FakeReranker(FakeProvider):
    """Scores a text by its exclamation marks, which the search's own ranking ignores."""

    def __init__(self, server="cohere"):
        super().__init__()
        self.server = server

    @property
    def settings(self):
        url = f"{self.url}/v1/rerank"
        return {"rerank_url": url, "rerank_api_key": self.key, "rerank_model": "fake-reranker"}

    def error(self, status, message):
        return Reply(status, {"message": message})

    def route(self, sent, scripted):
        self.require(sent.headers.get("authorization") == f"Bearer {self.key}", "Bad key.", 401)
        self.require(sent.path == "/v1/rerank", "Not found.", 404)
        return scripted or (self._tei(sent) if self.server == "tei" else self._cohere(sent))

    def _cohere(self, sent):
        body = sent.body
        self.require(body["model"] == "fake-reranker", "No such model.", 404)
        if self.server == "voyage":
            unknown = set(body) - {"model", "query", "documents", "top_k"}
            self.require(not unknown, f"Argument {unknown} is not supported by our API")
        if self.server == "llama.cpp":
            size = max(count_tokens(body["query"] + text) for text in body["documents"])
            self.require(size <= 512, f"input ({size} tokens) is too large to process.", 500)
        results = self._scored(sent, body["documents"], "relevance_score")
        return Reply(body={"data" if self.server == "voyage" else "results": results})

    def _tei(self, sent):
        if "texts" not in sent.body:
            return Reply(422, b"Failed to deserialize the JSON body: missing field `texts`")
        texts = sent.body["texts"]
        self.require(len(texts) <= 32, "batch size > maximum allowed batch size 32", 422)
        fits = sent.body.get("truncate") or max(map(count_tokens, texts)) <= 512
        self.require(fits, "`inputs` must have less than 512 tokens", 422)
        return Reply(body=self._scored(sent, texts, "score"))

    def _scored(self, sent, texts, field):
        self.require(texts and all(texts), "The documents must not be empty.")
        sent.texts = texts
        results = [{"index": n, field: text.count("!")} for n, text in enumerate(texts)]
        return sorted(results, key=lambda result: -result[field])
