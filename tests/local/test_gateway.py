"""The gateway is as strict as PostgREST behind Supabase."""

import time
import uuid

import httpx
import pytest

from groundwell.engine.store.rpc import Rpc
from groundwell.local.keys import Keys
from tests.support.api import Api, wait_for

FUNCTIONS = """
create table counter (n int primary key);
grant all on counter to service_role;
create function whoami() returns jsonb language sql stable
  return jsonb_build_object('role', current_user, 'user', auth.uid());
create function
  echo(doc jsonb, tags text[] default '{}', v vector default null, n numeric default 7)
  returns json language sql immutable
  return json_build_object('doc', doc, 'tags', tags, 'dims', vector_dims(v), 'n', n);
create function series(n int) returns table (i int) language sql stable
  as 'select generate_series(1, n)';
create function words() returns setof text language sql stable as $$ values ('a'), ('b') $$;
create function pair(out a int, out b text) language sql as $$ select 1, 'x' $$;
create function total(variadic ns int[]) returns int language sql return cardinality(ns);
create function nothing() returns text language sql return null;
create function bump(n int) returns void language sql as 'insert into counter values (n)';
create function sneaky_bump() returns void language sql stable as 'select bump(0)';
create function fail(code text) returns void language plpgsql
  as $$ begin perform bump(-1); raise 'no' using errcode = code, hint = 'h', detail = 'd'; end $$;
create function twin(x int) returns int language sql return 1;
create function twin(x text) returns int language sql return 2;
create function patience() returns text language sql return current_setting('statement_timeout');
create function hasty() returns void language sql set statement_timeout = '50ms'
  as 'select pg_sleep(5)';
create function private() returns int language sql return 1;
revoke all on function private from public;
"""
USER = uuid.uuid4()


@pytest.fixture(scope="module")
def api(databases):
    with databases.migrated() as database, Api(database) as api:
        database.execute(FUNCTIONS)
        yield api


def failure(response):
    return response.status_code, response.json().get("code")


def test_the_token_sets_the_role_and_claims_for_one_call_only(api):
    assert api.rpc("whoami", token=api.token(USER)).json() == {
        "role": "authenticated",
        "user": str(USER),
    }
    assert api.rpc("whoami", token=api.anon_key).json() == {"role": "anon", "user": None}
    assert api.rpc("whoami").json() == {"role": "service_role", "user": None}


def test_a_call_needs_one_of_the_projects_api_keys(api):
    url = f"{api.url}/rest/v1/rpc/whoami"
    with httpx.Client(trust_env=False) as client:
        assert "No API key" in client.post(url).json()["message"]
        assert client.post(url, headers={"apikey": api.token(USER)}).status_code == 401
        assert client.post(url, headers={"apikey": api.anon_key}).json()["role"] == "anon"


def test_bad_tokens_are_refused(api):
    def attempt(token):
        return failure(api.rpc("whoami", token=token))

    assert attempt("nonsense") == (401, "PGRST301")
    assert attempt(Keys("another home").service_key) == (401, "PGRST301")
    assert attempt(api.token(USER, exp=int(time.time()) - 60)) == (401, "PGRST303")
    assert attempt(api.token(USER, role="none")) == (401, "PGRST303")
    assert attempt(api.token(USER, role="postgres")) == (403, "42501")


def test_json_becomes_the_arguments_types_unharmed(api):
    doc = {"text": 'it\'s 100% \\ "予算" $$ {} %s', "nested": [1, None]}
    reply = api.rpc("echo", {"doc": doc, "tags": ["a,b", None], "v": [0.5, 1e-9, 2]})
    assert reply.json() == {"doc": doc, "tags": ["a,b", None], "dims": 3, "n": 7}
    assert api.rpc("echo", {"doc": "[1]", "v": "[1,2]"}).json()["doc"] == "[1]"
    assert api.rpc("total", {"ns": [4, 5]}).json() == 2
    digits = "0.12345678901234567890123"
    exact = api.request("POST", "/rest/v1/rpc/echo", content=f'{{"doc": 1, "n": {digits}}}')
    assert digits in exact.text


def test_the_reply_has_the_shape_of_the_return_type(api):
    assert api.rpc("series", {"n": 2}).json() == [{"i": 1}, {"i": 2}]
    assert api.rpc("series", {"n": 0}).json() == []
    assert api.rpc("words").json() == ["a", "b"]
    assert api.rpc("pair").json() == {"a": 1, "b": "x"}
    assert api.rpc("nothing").text == "null"
    assert api.rpc("bump", {"n": 1}).status_code == 204
    assert api.database.value("select count(*) from counter where n = 1") == 1


def test_replies_are_silently_cut_at_a_thousand_rows(api):
    assert len(api.rpc("series", {"n": 1500}).json()) == 1000
    assert len(api.rpc("series?offset=1000&limit=2000", {"n": 1500}).json()) == 500


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("absent", {}, (404, "PGRST202")),
        ("series", {}, (404, "PGRST202")),
        ("series", {"n": 1, "extra": 1}, (404, "PGRST202")),
        ("series?i=eq.1", {"n": 1}, (400, "PGRST100")),
        ("twin", {"x": 1}, (300, "PGRST203")),
        ("series", {"n": "many"}, (400, "22P02")),
        ("echo", {"doc": "\0"}, (400, "22P05")),
        ("sneaky_bump", {}, (405, "25006")),
        ("hasty", {}, (500, "57014")),
        ("fail", {"code": "P0001"}, (400, "P0001")),
        ("fail", {"code": "23505"}, (409, "23505")),
        ("fail", {"code": "PT429"}, (429, "PT429")),
    ],
)
def test_errors_have_postgrests_status_and_code(api, name, arguments, expected):
    assert failure(api.rpc(name, arguments)) == expected


def test_an_error_is_described_and_undoes_the_call(api):
    reply = api.rpc("fail", {"code": "P0001"})
    assert reply.json() == {"code": "P0001", "message": "no", "details": "d", "hint": "h"}
    assert api.database.value("select count(*) from counter where n = -1") == 0


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"n": NaN}', b'{"n": "\xff"}', b"[" * 5000])
def test_malformed_bodies_are_refused(api, body):
    assert failure(api.request("POST", "/rest/v1/rpc/series", content=body)) == (400, "PGRST102")


def test_a_missing_grant_is_401_for_anon_and_403_for_a_user(api):
    assert failure(api.rpc("private", token=api.anon_key)) == (401, "42501")
    assert failure(api.rpc("private", token=api.token(USER))) == (403, "42501")


def test_roles_have_supabases_timeouts(api):
    tokens = (api.anon_key, api.token(USER), api.service_key)
    assert [api.rpc("patience", token=token).json() for token in tokens] == ["3s", "8s", "8s"]


def test_get_takes_arguments_from_the_query_and_cannot_write(api):
    reply = api.request("GET", "/rest/v1/rpc/echo", params={"doc": '{"a": 1}', "tags": "{x,y}"})
    assert reply.json() == {"doc": {"a": 1}, "tags": ["x", "y"], "dims": None, "n": 7}
    assert failure(api.request("GET", "/rest/v1/rpc/bump?n=5")) == (405, "25006")
    assert failure(api.request("GET", "/rest/v1/rpc/echo?doc=%00")) == (400, "22021")


def test_only_public_is_exposed(api):
    reply = api.request("POST", "/rest/v1/rpc/whoami", headers={"Content-Profile": "groundwell"})
    assert failure(reply) == (406, "PGRST106")


def test_a_changed_function_is_noticed(api):
    api.database.execute("create function changing() returns int language sql return 1")
    assert api.rpc("changing").json() == 1
    api.database.execute(
        "drop function changing; create function changing() returns setof int language sql return 2"
    )
    wait_for(lambda: api.rpc("changing").json() == [2])


def test_browsers_may_call(api):
    asked = {"Access-Control-Request-Headers": "apikey"}
    preflight = api.request("OPTIONS", "/rest/v1/rpc/whoami", headers=asked)
    assert preflight.headers["Access-Control-Allow-Headers"] == "apikey"
    assert api.rpc("absent").headers["Access-Control-Allow-Origin"] == "*"


def test_supabase_py_works_across_lost_connections(api):
    rpc = Rpc.as_service(api.settings)
    assert rpc.call("series", n=1) == [{"i": 1}]
    api.database.execute(
        """select pg_terminate_backend(pid, 5000) from pg_stat_activity
           where usename = 'authenticator' and datname = current_database()"""
    )
    assert rpc.call("series", n=1) == [{"i": 1}]
    assert not rpc.call("bump", n=2)


def test_storage_serves_an_object_to_those_whom_its_policies_admit(api):
    content = bytes(range(256)) * 5000
    api.put_object("docs", "a/Q1 plan.pdf", content)
    bucket = Rpc.as_service(api.settings).client.storage.from_("docs")
    assert bucket.download("a/Q1 plan.pdf") == content
    bucket.upload("a/new.txt", b"new")
    assert bucket.download("a/new.txt") == b"new"

    path = "docs/a/Q1 plan.pdf"
    assert api.request("GET", f"/storage/v1/object/info/{path}").json()["size"] == len(content)
    head = api.request("HEAD", f"/storage/v1/object/{path}")
    assert head.headers["Content-Length"] == str(len(content))
    hidden = api.request("GET", f"/storage/v1/object/{path}", api.token(USER))
    assert (hidden.status_code, hidden.json()["statusCode"]) == (400, "404")
    refused = api.request("POST", "/storage/v1/object/docs/x", api.token(USER), content=b"x")
    assert refused.json()["statusCode"] == "403"
