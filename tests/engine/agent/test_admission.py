import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

COUNT = "select public.groundwell_count_agent_call()"


def test_anon_and_non_members_are_refused_before_any_provider_call(world, one_chat):
    world.api.set_model(one_chat.spec, "knowledge")
    try:
        world.api.wait_until_idle()
        one_chat.reset()
        stranger = world.api.token(world.stranger)
        refusals = [
            world.post("retainer", token, contractId=scope, stream=True)
            for token, scope in [
                (world.api.anon_key, world.contract),
                ("not.a.token", world.contract),
                (stranger, world.contract),
                (stranger, str(uuid.uuid4())),
                (stranger, "not a uuid"),
            ]
        ]
        assert [refusal.status_code for refusal in refusals] == [401, 401, 404, 404, 404]
        assert refusals[2].json() == refusals[3].json()
        assert not one_chat.requests
        world.ask("retainer", contractId=world.contract)
        assert len(one_chat.requests) == 2
    finally:
        world.api.set_model(None, "knowledge")


def test_an_owners_empty_project_works(world, one_chat):
    one_chat.say("Nothing yet.")
    reply = world.ask("What is here?", projectId=world.add_project(world.owner, {}))
    assert (reply["answer"], reply["citations"]) == ("Nothing yet.", [])


def test_the_rate_limit_is_each_users_own_and_ends_after_a_minute(world, one_chat):
    world.api.configure(max_agent_calls_per_minute=3)
    with ThreadPoolExecutor(6) as pool:
        replies = sorted(pool.map(world.post, ["login"] * 6), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [200] * 3 + [429] * 3
    assert len(one_chat.chats) == 3
    assert "GROUNDWELL_MAX_AGENT_CALLS_PER_MINUTE" in replies[-1].json()["error"]["message"]
    world.ask("login", token=world.api.token(world.stranger), projectId=world.other_project)
    world.ask("login", token=world.api.service_key)
    world.database.execute("update groundwell.agent_calls set started_at = now() - interval '61 s'")
    world.ask("login")
    assert world.database.column("select calls from groundwell.agent_calls") == [1]


def test_anonymous_sign_ins_share_one_allowance(world, one_chat):
    world.api.configure(max_agent_calls_per_minute=1)
    first, second = (world.api.token(u, is_anonymous=True) for u in (world.owner, world.stranger))
    world.ask("login", token=first)
    assert world.post("login", token=second, projectId=world.other_project).status_code == 429
    world.ask("login")


def test_a_caller_can_only_use_up_their_own_allowance(world):
    owner, stranger = map(world.database.as_user, (world.owner, world.stranger))
    assert [who.value(COUNT) for who in (owner, stranger, stranger, owner)] == [1, 1, 2, 2]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        owner.execute("delete from groundwell.agent_calls")
    with pytest.raises(psycopg.Error, match="names no user"):
        world.database.as_anon().value(COUNT)
