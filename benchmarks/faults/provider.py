"""An OpenAI-compatible embedding server on loopback that can be slow, rate-limited and wrong."""

import hashlib
import json
import random
import time
from collections import Counter

from werkzeug import Request, Response

from groundwell.local.web import WebServer

DIMENSIONS = 32
MODEL = f"openai:hashes@{DIMENSIONS}"
# Of the same width, so that only the comparison with a rebuilt index can tell their vectors apart.
OTHER_MODEL = f"openai:other-hashes@{DIMENSIONS}"
_TIMEOUT_SECONDS = 3
# Out of a hundred requests.
_MISBEHAVIOURS = {
    "slow": 10,
    "stalled": 1,
    "rate-limited": 3,
    "server error": 4,
    "not JSON": 1,
    "wrong width": 1,
    "too few vectors": 1,
    "zero vector": 1,
}


def _vector_of(model: str, text: str) -> list[float]:
    """Positive throughout, so that a search by vector finds every text."""
    digest = hashlib.shake_128(f"{model} {text}".encode()).digest(DIMENSIONS)
    return [1.0 + byte for byte in digest]


class Provider:
    def __init__(self) -> None:
        self.chance: random.Random | None = None
        """It misbehaves only while this is set."""
        self.misbehaved = Counter[str]()
        self._server = WebServer(Request.application(self._answer))
        self.settings = {
            "openai_base_url": f"{self._server.url}/v1",
            "openai_api_key": "fake-key-for-benchmarks",
            "provider_timeout_seconds": str(_TIMEOUT_SECONDS),
        }

    def close(self) -> None:
        self._server.close()

    def _answer(self, request: Request) -> Response:
        body = request.get_json()
        vectors = [_vector_of(body["model"], text) for text in body["input"]]
        match self._misbehaviour():
            case "slow":
                time.sleep(0.3)
            case "stalled":
                time.sleep(_TIMEOUT_SECONDS + 0.5)
            case "rate-limited":
                return _json({"error": {"message": "Slow down."}}, 429, {"Retry-After": "1"})
            case "server error":
                return _json({"error": {"message": "Something broke."}}, 500)
            case "not JSON":
                return Response("<html>Welcome</html>", mimetype="text/html")
            case "wrong width":
                vectors = [vector[1:] for vector in vectors]
            case "too few vectors":
                vectors.pop()
            case "zero vector":
                vectors[0] = [0.0] * DIMENSIONS
        # Only `index` promises the order.
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return _json({"object": "list", "data": data[::-1]})

    def _misbehaviour(self) -> str | None:
        if (chance := self.chance) is None or chance.randrange(100) >= sum(_MISBEHAVIOURS.values()):
            return None
        (kind,) = chance.choices(list(_MISBEHAVIOURS), list(_MISBEHAVIOURS.values()))
        self.misbehaved[f"provider: {kind}"] += 1
        return kind


def _json(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, mimetype="application/json")
