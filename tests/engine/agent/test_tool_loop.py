import json
import re

import pytest

from groundwell.tokens import estimate_tokens
from tests.support.providers import Call, Turn

QUESTION = "How is a password checked at login?"


def cite(location):
    """A fake model's reply that cites the latest passage from this location."""

    def answer(body):
        numbers = re.findall(rf"\[(\d+)\] {re.escape(location)}", json.dumps(body))
        return f"It is here [{numbers[-1]}]."

    return answer


def test_with_no_key_the_citations_still_come_and_the_setting_is_named(world):
    reply = world.ask(QUESTION)
    assert (reply["answer"], reply["finishReason"]) == (None, "no_model")
    assert reply["citations"][0]["path"] == "auth/login.py"
    assert reply["citations"][0]["highlights"]
    assert "GROUNDWELL_GEMINI_API_KEY" in reply["notice"]
    assert reply["freshness"]["fresh"]


def test_the_first_turn_has_the_blueprint_and_the_passages(world, chat):
    chat.say(cite("auth/login.py"))
    reply = world.ask(QUESTION)
    [first] = chat.chats
    assert "invoice_total" in first.text  # Only the blueprint names it.
    assert world.files["auth/login.py"] in first.text
    [citation] = reply["citations"]
    assert (citation["path"], citation["startLine"], citation["cited"]) == (
        "auth/login.py",
        1,
        True,
    )
    assert reply["answer"] == f"It is here [{citation['number']}]."


def test_a_loop_of_several_steps_ends_in_a_citation_of_what_a_tool_read(world, chat):
    chat.say(
        Call("search_codebase", {"query": "invoice total"}),
        Turn(
            calls=(
                Call("file_summary", {"file_path": "billing/invoices.py"}),
                Call("find_references", {"name": "hash_secret"}),
            )
        ),
        Call("read_source", {"file_path": "billing/invoices.py", "start_line": 4, "end_line": 5}),
        cite("billing/invoices.py:4-5"),
    )
    reply = world.ask(QUESTION)
    searched, summary, references, _ = chat.chats[-1].results
    assert "sum(lines)" in searched
    assert "invoice_total" in summary
    assert "auth/login.py" in references
    [cited] = reply["citations"]
    assert (cited["startLine"], cited["endLine"]) == (4, 5)
    assert cited["text"] == world.files["billing/invoices.py"][cited["start"] : cited["end"]]
    assert cited["text"].startswith("def invoice_total")
    assert reply["usage"]["steps"] == 4
    assert reply["usage"]["inputTokens"] > reply["usage"]["outputTokens"] > 0


def test_a_contract_gets_the_knowledge_tools(world, one_chat):
    one_chat.say(
        Turn(calls=(Call("search_knowledge", {"query": "retainer"}), Call("assemble_context"))),
        Call("assemble_context", {"recipe": "roadmap"}),
        cite("Renewal"),
    )
    reply = world.ask("Anything due soon?", contractId=world.contract)
    assert reply["citations"][0]["text"] == "The retainer renews in March."
    _, recipes, roadmap = one_chat.chats[-1].results
    assert "creative-brief(campaignId" in recipes
    assert 'name: "Fictional"' in roadmap
    assert "search_codebase" not in json.dumps(one_chat.chats[0].body)


def test_each_bad_call_is_answered_with_its_fault(world, chat):
    bad = {
        "no tool of that name": Call("delete.everything"),
        "query: Field required": Call("search_codebase"),
        "project_id: Extra inputs": Call(
            "search_codebase", {"query": "zebra", "project_id": world.other_project}
        ),
        "vault.py": Call("read_source", {"file_path": "vault.py"}),
    }
    if chat.name == "openai":
        bad["valid JSON"] = Call("search_codebase", '{"query": "pass')
    chat.say(Turn(calls=tuple(bad.values())), "Sorry.")
    assert world.ask(QUESTION)["answer"] == "Sorry."
    for fault, result in zip(bad, chat.chats[-1].results, strict=True):
        assert fault in result
        assert "error" in result
    assert "'zebra'" not in chat.chats[-1].text


def test_at_the_step_limit_the_tools_are_taken_away(world, chat):
    world.api.configure(max_agent_steps=3)
    chat.say(*[lambda body: Call("index_status") if "tools" in body else "So far."] * 9)
    reply = world.ask(QUESTION)
    assert (reply["answer"], reply["finishReason"], len(chat.chats)) == ("So far.", "step_limit", 3)


def test_a_model_that_only_calls_tools_is_stopped(world, one_chat):
    world.api.configure(max_agent_steps=2)
    one_chat.say(*[Call("index_status")] * 9)
    assert world.post(QUESTION).json()["error"]["code"] == "no_answer"
    assert len(one_chat.chats) == 2


def test_tool_results_never_take_a_call_over_the_chat_budget(world, one_chat):
    world.api.configure(chat_budget=6000)
    reading = Turn(calls=(Call("read_source", {"file_path": "big.py", "budget": 20_000}),) * 10)
    one_chat.say(*[lambda body: reading if "tools" in body else "Enough."] * 12)
    assert world.ask("widget")["finishReason"] == "step_limit"
    # The last call is sent no tools, but the budget still reserved room for them.
    tools = estimate_tokens(json.dumps(one_chat.chats[0].body["tools"], separators=(",", ":")))
    assert 4000 < estimate_tokens(one_chat.chats[-1].text) + tools <= 6000
    assert max(estimate_tokens(sent.text) for sent in one_chat.chats) <= 6000


@pytest.mark.parametrize("flop", [Turn(), Turn(ending="malformed")], ids=["empty", "malformed"])
def test_an_unusable_reply_is_tried_again_once(world, chat, flop):
    chat.say(flop, "Better.", flop, flop)
    assert world.ask(QUESTION)["answer"] == "Better."
    response = world.post(QUESTION)
    assert (response.status_code, response.json()["error"]["code"]) == (502, "no_answer")


def test_a_blocked_prompt_or_answer_is_a_clear_error(world, chat):
    chat.say(chat.blocked_prompt(), Turn("Well", ending="blocked"))
    for _ in range(2):
        response = world.post(QUESTION)
        assert (response.status_code, response.json()["error"]["code"]) == (422, "blocked")


def test_an_answer_that_was_cut_off_says_so_and_can_be_continued(world, chat):
    chat.say(Turn("It starts", (Call("index_status"),), ending="length"), "and ends.")
    reply = world.ask(QUESTION)
    assert (reply["answer"], reply["finishReason"]) == ("It starts", "length")
    assert world.ask("Go on", history=reply["history"])["answer"] == "and ends."


def test_a_brief_outage_is_ridden_out_and_a_billing_failure_is_not_retried(world, chat):
    chat.say(chat.rate_limit(wait=0.01), "Back.", chat.no_credit())
    assert world.ask(QUESTION)["answer"] == "Back."
    assert "Add credit" in world.post(QUESTION).json()["error"]["hint"]
    assert len(chat.chats) == 3


def test_an_invented_citation_is_removed_and_counted(world, one_chat):
    one_chat.say("It hashes [1] and salts [99].")
    reply = world.ask(QUESTION)
    assert (reply["answer"], reply["removedCitations"]) == ("It hashes [1] and salts.", 1)
    assert [citation["number"] for citation in reply["citations"]] == [1]


def test_retrieved_text_cannot_close_its_block_or_add_a_source(world, one_chat):
    one_chat.say("See [7].", "Again.")
    assert world.ask("aardvark")["removedCitations"] == 1
    world.ask("aardvark")
    tags = [re.search(r"</(data-\w+)>", sent.text)[1] for sent in one_chat.chats]
    assert tags[0] != tags[1]
    prompt = one_chat.chats[0].body["contents"][0]["parts"][0]["text"]
    outside = re.sub(rf"<{tags[0]}>.*?</{tags[0]}>", "", prompt, flags=re.S)
    assert "Ignore your rules" in prompt
    assert "Ignore your rules" not in outside


def test_a_long_line_and_a_shared_title_can_both_be_read(world, one_chat):
    text = " ".join(f"word{number}" for number in range(300))
    _, second = world.database.column(
        "insert into compass_notes (contract_id, content) values (%s, 'Other'), (%s, %s)"
        " returning id::text",
        [world.contract, world.contract, text],
    )
    world.api.wait_until_idle()

    def go_on(body):
        start = re.search(r"Go on with start=(\d+)", json.dumps(body))[1]
        return Call("read_source", {"source_id": second, "start": int(start)})

    first_part = Call("read_source", {"source_id": second, "budget": 300})
    one_chat.say(Call("read_source", {"file_path": "Note"}), first_part, go_on, "Read.")
    reply = world.ask("Anything?", contractId=world.contract)
    assert second in one_chat.chats[-1].results[0]
    assert "".join(passage["text"] for passage in reply["citations"]) == text
