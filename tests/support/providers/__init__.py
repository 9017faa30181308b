"""Loopback model providers that enforce the real limits and can be told to misbehave.

with FakeGemini() as gemini:
    settings = Settings(**gemini.settings)        # or gemini.environment, for a process
    gemini.fail(gemini.rate_limit(wait=1), request=2)
    ...
    assert gemini.embedded == ["every text that was embedded"]
"""

from tests.support.providers.gemini import FakeGemini
from tests.support.providers.openai import FakeOpenAI
from tests.support.providers.server import Call, FakeProvider, Quota, Reply, Turn, bag_of_words

__all__ = [
    "Call",
    "FakeGemini",
    "FakeOpenAI",
    "FakeProvider",
    "Quota",
    "Reply",
    "Turn",
    "bag_of_words",
]
