"""The `/rerank` API."""

from tests.support.providers.server import FakeProvider, Reply


class FakeReranker(FakeProvider):
    """Scores a text by its exclamation marks, which the search's own ranking ignores."""

    @property
    def settings(self):
        url = f"{self.url}/v1/rerank"
        return {"rerank_url": url, "rerank_api_key": self.key, "rerank_model": "fake-reranker"}

    def error(self, status, message):
        return Reply(status, {"message": message})

    def route(self, sent, scripted):
        self.require(sent.headers.get("authorization") == f"Bearer {self.key}", "Bad key.", 401)
        self.require(sent.path == "/v1/rerank", "Not found.", 404)
        self.require(sent.body["model"] == "fake-reranker", "No such model.", 404)
        sent.texts = sent.body["documents"]
        self.require(sent.texts and all(sent.texts), "The documents must not be empty.")
        results = [{"index": n, "relevance_score": t.count("!")} for n, t in enumerate(sent.texts)]
        results.sort(key=lambda result: -result["relevance_score"])
        return scripted or Reply(body={"results": results[: sent.body["top_n"]]})
