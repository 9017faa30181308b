import pytest

from tests.support.memos import Memos


@pytest.fixture
def memos(api):
    return Memos(api)


def _embedding_with(provider, api):
    # Drop the recipes, since embedding their topics would add to the provider calls that tests
    # count.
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
