"""examples/frontend, type-checked against the OpenAPI document and run with supabase-js."""

import json
import os
import shutil
import subprocess
import uuid

import pytest

from groundwell.resources import resource_path
from tests.support.providers import Call, Turn

# The build fails unless each of these lines is an error.
MISTAKES = """
import type { SupabaseClient } from "@supabase/supabase-js";
import { type AgentEvent, call } from "./groundwell.js";
declare const supabase: SupabaseClient, event: AgentEvent;
// @ts-expect-error
call(supabase, "/assemble-context/search", { query: "no scope" });
// @ts-expect-error
call(supabase, "/assemble-context/search", { projectId: 1, query: "a", limitt: 1 });
// @ts-expect-error
(await call(supabase, "/assemble-context/status", { projectId: 1 })).hits;
// @ts-expect-error
if (event.type === "text") event.reply;
"""


def npm(folder, *arguments, **variables):
    return subprocess.run(
        ["npm", "--silent", "--no-update-notifier", *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    probe = ["node", "--experimental-websocket", "--version"]
    if not shutil.which("npm") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("Node.js 20.10 or later, with npm, is not on PATH")
    root = tmp_path_factory.mktemp("frontend")
    folder = root / "examples" / "frontend"
    built = shutil.ignore_patterns("node_modules", "dist", "api.d.ts")
    shutil.copytree(resource_path("examples", "frontend"), folder, ignore=built)
    shutil.copytree(resource_path("docs"), root / "docs")
    (folder / "mistakes.ts").write_text(MISTAKES)
    install = ("ci", "--loglevel=error", "--prefer-offline", "--ignore-scripts", "--no-audit")
    for command in (install, ("run", "build")):
        done = npm(folder, *command)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def run(example, world):
    def run(user, **variables):
        variables = {
            "API_URL": world.api.url,
            "ANON_KEY": world.api.anon_key,
            "TOKEN": world.api.token(user),
            "PROJECT_ID": world.project,
            **variables,
        }
        done = npm(example, "start", "How is a password checked?", **variables)
        return done.returncode, done.stdout.splitlines() or done.stderr

    return run


def test_the_owner_searches_streams_an_answer_and_follows_up(world, run):
    world.chat.say(Call("find_references", {"name": "scrypt"}), "With scrypt ✓ [1].", "No more.")
    assert run(world.owner) == (
        0,
        [
            "match_hybrid: login.py",
            "search: login.py",
            "find_references: started",
            "find_references: finished",
            "With scrypt ✓ [1].",
            "[1] login.py:1",
            "No more.",
        ],
    )
    assert "With scrypt ✓" in world.chat.chats[-1].text


def test_another_user_finds_nothing_and_gets_a_typed_error(world, run):
    status, (rpc, search, answer) = run(uuid.uuid4())
    assert (status, rpc, search) == (1, "match_hybrid: nothing", "search: nothing")
    assert answer.startswith("not_found: ")
    assert not world.chat.chats


def test_functions_at_another_address_are_reached_and_an_error_event_is_thrown(world, run):
    world.chat.say(Turn(ending="blocked"))
    names = ("assemble-context", "agent-handler")
    urls = json.dumps({name: f"{world.api.url}/functions/v1/{name}/" for name in names})
    status, (_, search, answer) = run(
        world.owner, API_URL=world.api.gateway_url, FUNCTION_URLS=urls
    )
    assert (status, search) == (1, "search: login.py")
    assert answer.startswith("blocked: ")


def test_the_lock_file_names_no_registry():
    lock = json.loads(resource_path("examples", "frontend", "package-lock.json").read_text())
    assert "node_modules/@supabase/supabase-js" in lock["packages"]
    assert [name for name, package in lock["packages"].items() if "resolved" in package] == []
