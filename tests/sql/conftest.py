import pytest

from tests.support.memos import Memos


@pytest.fixture
def memos(api):
    return Memos(api)


def _embedding_with(provider, api):
    # These tests count a provider's calls, and recipes would have their topics embedded too.
    api.database.drop_stored_queries()
    api.configure(**provider.settings)
    api.set_model(provider.spec)
    return provider


@pytest.fixture
def openai(openai, api):
    return _embedding_with(openai, api)


@pytest.fixture
def gemini(gemini, api):
    return _embedding_with(gemini, api)
