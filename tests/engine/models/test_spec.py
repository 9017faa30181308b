import pytest

from groundwell.engine.models.spec import ModelSpec
from groundwell.errors import ConfigurationError


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("local", "local:Xenova/all-MiniLM-L6-v2@384"),
        (" Gemini ", "gemini:gemini-embedding-2@768"),
        ("gemini:models/gemini-embedding-001", "gemini:gemini-embedding-001@768"),
        ("openai", "openai:text-embedding-3-small@1536"),
        ("openai@512", "openai:text-embedding-3-small@512"),
        ("openai:nomic-embed-text:v1.5@768", "openai:nomic-embed-text:v1.5@768"),
        ("local:/models/team@2/my model@384", "local:/models/team@2/my model@384"),
    ],
)
def test_a_spec_expands_to_a_full_form_that_parses_to_itself(text, full):
    assert str(ModelSpec.parse(text)) == full
    assert ModelSpec.parse(full) == ModelSpec.parse(text)


def test_none_is_a_valid_choice():
    assert ModelSpec.parse("none") is None


def test_a_relative_folder_is_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ModelSpec.parse("local:./model@8").name == str(tmp_path.resolve() / "model")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "does not name"),
        ("cohere:embed@10", "does not name"),
        ("openai:nomic-embed-text", "@DIMENSIONS"),
        ("openai@0", "from 1 to 4,000"),
        ("openai@4001", "from 1 to 4,000"),
        ("gemini:text-embedding-004@768", "shut"),
    ],
)
def test_a_bad_spec_is_refused_with_the_fix(text, says):
    with pytest.raises(ConfigurationError, match=says):
        ModelSpec.parse(text)
