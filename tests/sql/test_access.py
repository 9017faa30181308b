"""The source row is the permission."""

import json

import psycopg
import pytest

from tests.support.memos import AUTHOR, STRANGER
from tests.support.providers import bag_of_words

VECTOR = json.dumps(bag_of_words("lighthouse", 1536))


def everything_seen_by(memos, user, scope):
    """What each RPC, view and route answers; with no user, as `anon`."""
    api, database = memos.api, memos.database
    token = api.token(user) if user else api.anon_key
    named = {"p_collection": "knowledge", "p_scope": scope}
    question = {"p_query": "lighthouse", "p_embedding": VECTOR, "p_limit": 10}
    near = {"query_embedding": VECTOR, "match_threshold": -1, "match_count": 10}
    replies = [
        api.rpc("match_hybrid", named | question, token),
        api.rpc("match_knowledge", near | {"p_contract_id": scope}, token),
        api.rpc("groundwell_search", named | question | {"p_model": None, "p_filters": {}}, token),
        api.rpc("index_status", named, token),
        api.post("assemble-context/status", {"contractId": scope}, token),
        api.post("assemble-context/search", {"contractId": scope, "query": "lighthouse"}, token),
    ]
    assert [reply.status_code for reply in replies] == [200] * len(replies)
    sql = database.as_user(user) if user else database.as_anon()
    view = sql.rows("select * from compass_knowledge where contract_id = %s", [scope])
    return [reply.json() for reply in replies] + [view]


def test_two_users_in_one_scope_get_none_of_each_others_text_paths_or_counts(memos, openai):
    memos.add("My lighthouse.", "mine", author=STRANGER)
    for body in ("A SECRET lighthouse.", "SECRET poison"):
        memos.add(body, "SECRET title")
    memos.add("", " ")
    openai.refuse("poison")
    memos.api.wait_until_idle()

    seen = everything_seen_by(memos, STRANGER, "1")
    assert "SECRET" not in str(seen)
    assert all("My lighthouse." in str(reply) for reply in (*seen[:3], *seen[5:]))
    status = seen[3]
    assert (status["total"], status["chunks"], status["skipped"]) == (1, 1, 0)
    assert (status["fresh"], status["documents"]) == (True, [])
    own = memos.status(user=AUTHOR)
    assert (own["total"], own["skipped"], own["freshness"]["failed"]) == (3, 1, 1)

    memos.api.stop_functions()
    memos.add("SECRET and pending", "SECRET title")
    stranger = memos.database.as_user(STRANGER)
    assert stranger.value("select index_status('knowledge', '1')") == status


@pytest.mark.parametrize("user", [STRANGER, None])
def test_a_hidden_scope_looks_like_one_that_does_not_exist_and_costs_nothing(memos, openai, user):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    calls = len(openai.requests)
    assert everything_seen_by(memos, user, "1") == everything_seen_by(memos, user, "404")
    assert len(openai.requests) == calls


def test_a_projects_code_is_its_owners_alone(api, openai):
    owner = api.database.as_user(AUTHOR)
    project = owner.value("insert into projects (name) values ('p') returning id::text")
    owner.execute(
        """insert into project_files (project_id, path, content)
           values (%s, 'a.py', 'lighthouse = 1')""",
        [project],
    )
    api.wait_until_idle()
    for query, arguments in [
        ("select chunk_content from code_embeddings", None),
        ("select chunk_content from match_code_chunks(%s, -1, 5, %s)", [VECTOR, project]),
        ("select content from match_hybrid('code', %s, 'lighthouse')", [project]),
    ]:
        assert owner.column(query, arguments) == ["lighthouse = 1"]
        assert api.database.as_user(STRANGER).column(query, arguments) == []


def test_a_change_of_permission_takes_effect_at_once(memos):
    memos.add("A lighthouse.")
    assert memos.texts("lighthouse", user=AUTHOR) == ["A lighthouse."]
    memos.database.execute("update memos set author = %s", [STRANGER])
    assert memos.texts("lighthouse", user=AUTHOR, wait=0) == []
    assert memos.texts("lighthouse", user=STRANGER, wait=0) == ["A lighthouse."]

    memos.database.execute(
        """revoke select on memos from authenticated;
           grant select (memo_no, client_no, subject, kind, written_on) on memos to authenticated"""
    )
    assert memos.texts("lighthouse", user=STRANGER, wait=0) == []


def test_a_policy_may_use_helpers_with_unqualified_names(memos):
    memos.database.execute(
        """create table readers (id uuid);
           grant select on readers to authenticated;
           create function is_reader() returns boolean language plpgsql stable
             as 'begin return exists (select from readers where id = auth.uid()); end';
           grant execute on function is_reader to authenticated;
           create policy readers on memos for select to authenticated using (is_reader())"""
    )
    memos.database.execute("insert into readers values (%s)", [STRANGER])
    memos.add("A lighthouse.")
    assert memos.texts("lighthouse", user=STRANGER) == ["A lighthouse."]


def test_a_user_who_sees_a_twentieth_of_a_scope_gets_a_full_page(memos, openai):
    # The hidden memos match better, so ranking first and filtering afterwards would find nothing.
    memos.database.execute(
        """insert into memos (client_no, body, author)
           select 1, 'lighthouse ' || case when n %% 20 = 0
               then md5(n::text) || ' ' || md5((-n)::text) else 'lighthouse' end,
             case when n %% 20 = 0 then %s else %s end::uuid
           from generate_series(1, 400) n""",
        [STRANGER, AUTHOR],
    )
    for mode in ("hybrid", "keyword", "vector"):
        hits = memos.search("lighthouse", user=STRANGER, mode=mode)["hits"]
        assert [int(hit["sourceId"]) % 20 for hit in hits] == [0] * 10


def test_api_roles_can_name_nothing_in_our_schema_and_only_workers_reach_the_queue(database):
    for role in (database.as_anon(), database.as_user(AUTHOR), database.as_service()):
        for query in (
            "select * from groundwell.chunk_texts",
            "select groundwell.watches_of('code')",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                role.execute(query)
    open_definers = """
        select proname from pg_proc
        where pronamespace = 'public'::regnamespace and prosecdef and proname like 'groundwell%'
          and has_function_privilege('anon', oid, 'execute')"""
    assert database.column(open_definers) == []
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.as_user(AUTHOR).execute("select groundwell_commit_documents('code', '[]')")


def test_a_filter_on_a_view_never_sees_a_hidden_scopes_key(memos):
    memos.add("A lighthouse.", client=77)
    memos.api.wait_until_idle()
    # If this cast ran on the hidden key, its error would quote it.
    leaky = "select * from compass_knowledge where contract_id::uuid is not null"
    assert memos.database.as_user(STRANGER).rows(leaky) == []


def test_a_row_cannot_name_a_storage_object_outside_its_scope(api):
    api.put_object("files", "b/secret.txt", b"A SECRET lighthouse.")
    api.put_object("files", "a/50%25 done.txt", b"My lighthouse.")
    api.database.execute(
        """create table files (id int primary key, org text, object text);
           insert into files values
             (1, 'a', 'a/50% done.txt'), (2, 'a', 'b/secret.txt'), (3, 'a', 'a/../b/secret.txt');
           select groundwell.watch(
             'files', 'knowledge', 'org', 'object', storage_bucket => 'files')"""
    )
    api.wait_until_idle()
    assert api.database.column("select content from compass_knowledge") == ["My lighthouse."]
    listed = api.database.value("select index_status('knowledge', 'a')")["documents"]
    assert ["must start with 'a/'" in document["reason"] for document in listed] == [True, True]
