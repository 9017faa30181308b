"""When chat sends no passages, with the default embedding model. The rows are fictional."""

import itertools

import pytest

from tests.support.providers import Call

MACHINES = ["crane", "winch", "dredger", "tugboat", "forklift", "pump", "generator", "ferry"]
EVENTS = [
    "was repainted by the night crew",
    "passed its yearly inspection",
    "needs a new drive belt",
    "was moved to the north quay",
    "is booked for Tuesday",
    "has a leaking valve",
    "ran for a long time without a fault",
    "is waiting for spare parts",
]
ROWS = [f"The {machine} {event}." for machine, event in itertools.product(MACHINES, EVENTS)]
ILLNESS = "Staff who are unwell must phone their manager before nine."
UNRELATED = "Is it safe to freeze cooked rice overnight for a long stay?"


@pytest.fixture(scope="module")
def api(hybrid_api):
    hybrid_api.database.execute(
        "insert into papers (client, body) select 'harbour', unnest(%s::text[])", [[*ROWS, ILLNESS]]
    )
    hybrid_api.wait_until_idle()
    return hybrid_api


def ask(api, prompt, **fields):
    response = api.post("agent-handler", {"contractId": "harbour", "prompt": prompt, **fields})
    assert response.status_code == 200, response.text
    return [citation["text"] for citation in response.json()["citations"]]


@pytest.mark.parametrize("prompt", [UNRELATED, "Which planet has the most new moons?"])
def test_a_question_that_shares_only_a_word_gets_nothing(api, prompt):
    assert ask(api, prompt) == []
    assert api.post("assemble-context/search", {"contractId": "harbour", "query": prompt}).json()[
        "hits"
    ]
    assert ask(api, prompt, minSimilarity=-1)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [("Whom do employees call when sick?", ILLNESS), ("Does the pump leak?", ROWS[45])],
)
def test_an_answer_is_kept_for_its_meaning_or_its_words(api, prompt, answer):
    assert ask(api, prompt)[0] == answer


def test_a_follow_up_keeps_its_subjects_passages(api):
    history = [
        {"role": "user", "content": "Does the pump leak?"},
        {"role": "assistant", "content": "Yes."},
    ]
    assert ROWS[45] in ask(api, "Since when?", history=history)


def test_the_model_is_told_and_can_still_search(api, openai):
    api.configure(**openai.settings)
    openai.say(Call("search_knowledge", {"query": UNRELATED}), "I have nothing on that.")
    try:
        ask(api, UNRELATED)
    finally:
        api.configure(chat_model="none")
    first, second = openai.chats
    assert "found no passage that is relevant" in first.text
    assert "long time" not in first.text
    assert "long time" in second.results[0]


def test_without_vectors_a_shared_word_is_enough(keywords_api):
    keywords_api.database.execute(
        "insert into papers (client, body) select 'harbour', unnest(%s::text[])", [ROWS]
    )
    keywords_api.wait_until_idle()
    assert ask(keywords_api, UNRELATED)


def test_a_row_with_every_word_is_kept_although_the_others_are_as_near_in_meaning(api):
    api.database.execute(
        """insert into papers (client, body)
           select 'ledger', format('Invoice %s is due.', n) from generate_series(20200, 20599) n"""
    )
    api.wait_until_idle()
    assert ask(api, "invoice 20417", contractId="ledger")[0] == "Invoice 20417 is due."
