"""An app builder over `project_files`: pinned files, and reads that outlast the app's own tools."""

from tests.support.providers import Call

TOOLS = [{"name": "write_file"}]
READ = Call("read_source", {"file_path": "app.py"})


def test_a_pin_is_shown_whatever_the_question_and_can_be_cited(world, one_chat):
    one_chat.say("It adds tax [1].")
    pins = [
        {"path": "billing/invoices.py", "startLine": 4},
        {"path": "vault.py"},
        {"path": "big.py"},
    ]
    world.api.configure(chat_budget=8000)
    reply = world.ask("Explain this", pins=pins)
    assert [(c["path"], c["startLine"]) for c in reply["citations"]] == [("billing/invoices.py", 4)]
    assert [(pin["index"], pin["code"]) for pin in reply["skippedPins"]] == [(1, "not_found")]
    assert "Go on with start_line=" in one_chat.chats[0].text
    assert "zebra" not in one_chat.chats[0].text


def test_what_was_read_before_an_edit_is_read_again_as_it_is_now(world, one_chat):
    project = world.add_project(world.owner, {"app.py": "colour = 'red'\n"})
    world.api.wait_until_idle()
    fields = {"projectId": project, "tools": TOOLS}
    one_chat.say(READ, Call("write_file"), "Done.", "Still here.", "Gone.")
    first = world.ask("Make it blue", **fields)

    # The app saves the file, and answers with no waitMs.
    world.database.execute(
        "update project_files set content = $$colour = 'blue'$$ where project_id = %s", [project]
    )
    results = [{"id": first["toolCalls"][0]["id"], "result": "Written."}]
    second = world.ask(history=first["history"], toolResults=results, **fields)
    assert "colour = 'blue'" in one_chat.chats[-1].results[0]
    world.ask("Now darker", history=second["history"], **fields)
    assert "colour = 'blue'" in one_chat.chats[-1].results[0]

    world.database.execute("delete from project_files where project_id = %s", [project])
    world.ask("Now darker", history=second["history"], **fields)
    assert "colour =" not in one_chat.chats[-1].text
