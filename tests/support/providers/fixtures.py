"""The fake providers as fixtures, reset for each test. `provider` is each in turn."""

import pytest

from tests.support.providers import FakeGemini, FakeOpenAI


@pytest.fixture(scope="session")
def provider_servers():
    with FakeGemini() as gemini, FakeOpenAI() as openai:
        yield {"gemini": gemini, "openai": openai}


@pytest.fixture
def gemini(provider_servers):
    provider_servers["gemini"].reset()
    return provider_servers["gemini"]


@pytest.fixture
def openai(provider_servers):
    provider_servers["openai"].reset()
    return provider_servers["openai"]


@pytest.fixture(params=["gemini", "openai"])
def provider(request):
    return request.getfixturevalue(request.param)
