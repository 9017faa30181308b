"""What the upgrade tests store with the release, and how they ask for it, by public means only."""

from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.release.released import COMMITS
from tests.support.api import wait_for
from tests.support.folders import write_files

OWNER = "00000000-0000-4000-8000-000000000001"
INDEXERS = ("code-indexer", "knowledge-ingest")

_CODE = {
    "basket.py": 'def basket_total(prices):\n    """A fictional sum."""\n    return sum(prices)\n',
    "parcel.ts": "// A fictional courier.\nexport const shipParcel = (weight: number) => weight;\n",
}
_DOCUMENTS = {
    "kickoff.md": "# Kickoff\n\nThe fictional bakery wants a newsletter.\n",
    "pricing.html": "<h1>Pricing</h1><p>The fictional retainer is billed monthly.</p>",
}
_BUSY = "select sum(pending + unembedded + workers) from groundwell.collection_status"
_HTTP = httpx.Client(trust_env=False, timeout=60)


def create_app(database, release):
    """The app's tables and watches, with every kind of watch that the release has."""
    database.execute(Path(__file__).with_name("app.sql").read_bytes())
    for commit in COMMITS[1 : COMMITS.index(release.commit) + 1]:
        database.execute(Path(__file__).with_name(f"app_{commit}.sql").read_bytes())


@dataclass(frozen=True)
class Functions:
    url: str
    service_key: str
    owner_token: str

    def post(self, route, body, token=None):
        headers = {"Authorization": f"Bearer {token or self.service_key}"}
        return _HTTP.post(f"{self.url}/{route}", json=body, headers=headers)

    def read(self, route, body, token=None):
        reply = self.post(f"assemble-context/{route}", body, token)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def index(self, database):
        """Run both indexers until no work is left, including background re-indexing."""
        for indexer in INDEXERS:
            reply = self.post(f"{indexer}/", {})
            assert reply.status_code == 200, reply.text
        wait_for(lambda: not database.value(_BUSY))


@dataclass(frozen=True)
class Sample:
    project_id: str
    contract_id: str

    @classmethod
    def store(cls, release, shell, database, folder):
        create_app(database, release)
        code = write_files(folder / "shop", _CODE)
        documents = write_files(folder / "documents", _DOCUMENTS)
        return cls(
            release.json(shell, f"index {code} --no-wait")["projectId"],
            release.json(shell, f"ingest {documents} -c Bakery --no-wait")["contractId"],
        )

    def answers(self, functions):
        """The rows and text that each search finds.

        Scores and order are left out, since they may change.
        """
        searches = {
            "code": ({"projectId": self.project_id, "query": "basket"}, None),
            "documents": ({"contractId": self.contract_id, "query": "retainer"}, None),
            "tickets": ({"contractId": 1, "query": "outage"}, functions.owner_token),
        }
        found = {}
        for name, (body, token) in searches.items():
            for mode in ("keyword", "vector"):
                reply = functions.read("search", body | {"mode": mode}, token)
                found[name, mode] = _rows(reply["hits"])
        context = functions.read("", {"contractId": 1, "recipe": "review"}, functions.owner_token)
        found["recipe", context["tickets"]] = _rows(context["relevantContext"])
        for name, scope, query in (("chat", 5, "belt"), ("parts", 6, "kleinen")):
            reply = functions.read(
                "search", {"contractId": scope, "query": query, "mode": "keyword"}
            )
            if reply["hits"]:
                found[name, "keyword"] = sorted((hit["sourceId"],) for hit in reply["hits"])
        return found


def _rows(hits):
    return sorted((hit["path"], hit["source"], hit["sourceId"], hit["text"]) for hit in hits)


def embedded_again(texts):
    """Those of the embedded texts that are the sample's rows or its recipe's topic."""
    return [text for text in texts if "fictional" in text or text == "refund for an outage"]
