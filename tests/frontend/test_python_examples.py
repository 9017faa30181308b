"""The Python guide's examples for other frameworks."""

import re

import pytest
from openai import OpenAI

from groundwell import Client
from groundwell.resources import resource_path
from tests.support.sample import SAMPLE_CONTRACT_ID

GUIDE = resource_path("docs", "guides", "python.md").read_text(encoding="utf-8")


def example(name):
    [code] = [each for each in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL) if name in each]
    names = {}
    exec(code, names)
    return names[name]


@pytest.fixture
def client(world):
    with Client(world.api.url, world.api.service_key) as client:
        yield client


def test_the_langchain_retriever_gives_documents_within_its_filter(client):
    options = {"contract_id": "shop", "where": {"status": "published"}}
    [document] = example("GroundwellRetriever")(client=client, options=options).invoke("refunds")
    assert (document.metadata["path"], "five days" in document.page_content) == ("Refunds", True)


def test_a_recipes_context_reaches_a_generator_of_ones_own(client, world):
    world.chat.say("A plan [1].")
    generator = OpenAI(api_key=world.chat.key, base_url=world.chat.url)
    text, sources = example("draft_plan")(client, generator, SAMPLE_CONTRACT_ID)
    assert text == "A plan [1]."
    assert sources[0].text.split("\n")[0] in world.chat.chats[0].text
