import pytest

from tests.support.memos import Memos
from tests.support.providers import FakeGemini, FakeOpenAI


@pytest.fixture
def memos(api):
    return Memos(api)


def _embedding_with(kind, api):
    # These tests count a provider's calls, and recipes would have their topics embedded too.
    api.database.execute("delete from groundwell.recipes")
    with kind() as provider:
        api.configure(**provider.settings)
        api.set_model(provider.spec)
        yield provider


@pytest.fixture
def openai(api):
    yield from _embedding_with(FakeOpenAI, api)


@pytest.fixture
def gemini(api):
    yield from _embedding_with(FakeGemini, api)


@pytest.fixture(params=[FakeGemini, FakeOpenAI], ids=lambda kind: kind.name)
def provider(request, api):
    yield from _embedding_with(request.param, api)
