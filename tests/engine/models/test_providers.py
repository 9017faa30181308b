import pytest

from groundwell.engine.models.providers import CHAT_MODELS, EMBEDDERS, PROVIDERS
from groundwell.engine.models.registry import chat_model_for, embedder_for
from groundwell.settings import Settings


@pytest.mark.parametrize("name", EMBEDDERS)
def test_each_embedder_in_the_table_loads_with_its_default_model(name):
    assert embedder_for(name, Settings()).batches(["one", "two"]) == [range(2)]


@pytest.mark.parametrize("name", CHAT_MODELS)
def test_a_key_alone_turns_on_its_chat_model_and_is_kept_secret(name):
    provider = PROVIDERS[name]
    settings = Settings.from_environment({provider.key_variable: "fake-key"})
    assert chat_model_for(settings).name == f"{name}:{provider.chat.default_model}"
    assert "fake-key" not in repr(settings)
    assert (provider.lacks_key(Settings()), provider.lacks_key(settings)) == (True, False)
