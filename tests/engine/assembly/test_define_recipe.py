"""Defining a recipe, and running its function through the RPC."""

import json
import uuid

import psycopg
import pytest

USER = uuid.UUID(int=1)
TOPIC = {"name": "risks", "query": "risks"}


@pytest.fixture(scope="module")
def owner(databases):
    with databases.migrated() as database:
        database.execute(
            """create function echo(
                 p_scope bigint, p_note text, p_day date default null, p_count integer default 5,
                 p_ratio numeric default null, p_is_final boolean default null,
                 p_extra jsonb default null, p_id uuid default null, p_at timestamptz default null
               ) returns jsonb language sql stable
               return jsonb_strip_nulls(jsonb_build_object(
                 'who', current_user, 'scope', p_scope, 'note', p_note, 'day', p_day,
                 'count', p_count, 'ratio', p_ratio, 'isFinal', p_is_final, 'extra', p_extra));
               grant execute on function echo to authenticated;
               select groundwell.define_recipe('echo', 'echo', params => '{"note": "A note."}')"""
        )
        yield database


def run(owner, params, recipe="echo", scope="7"):
    call = "select run_recipe(%s, %s, %s) -> 'records'"
    return owner.as_user(USER).value(call, [recipe, scope, json.dumps(params)])


def refusal(action):
    with pytest.raises(psycopg.Error) as caught:
        action()
    assert caught.value.diag.message_hint
    return caught.value.sqlstate, caught.value.diag.message_primary


def test_the_function_runs_as_the_caller_with_typed_params_and_its_defaults(owner):
    given = {"note": "it's $1 %s", "day": "2026-02-28", "ratio": 0.5, "isFinal": True, "extra": [1]}
    assert run(owner, given) == {"who": "authenticated", "scope": 7, "count": 5, **given}


def test_the_list_shows_the_parameters_that_the_function_declares(owner):
    recipes = owner.as_user(USER).value("select list_recipes()")
    (params,) = [recipe["params"] for recipe in recipes if recipe["name"] == "echo"]
    assert [(p["name"], p["type"], p["required"], p["description"]) for p in params[:2]] == [
        ("note", "text", True, "A note."),
        ("day", "date", False, ""),
    ]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"note": None}, "needs the param note"),
        ({"Note": "x"}, 'has no param "Note"'),
        ({"note": ["x"]}, "note to be of type text"),
        ({"day": "today"}, "day to be of type date"),
        ({"day": "01/02/2026"}, "day to be of type date"),
        ({"day": "2026-02-30"}, "day to be of type date"),
        ({"count": 1.5}, "count to be of type integer"),
        ({"count": 2**40}, "count to be of type integer"),
        ({"ratio": "NaN"}, "ratio to be of type numeric"),
        ({"isFinal": "perhaps"}, "isFinal to be of type boolean"),
        ({"id": "7"}, "id to be of type uuid"),
        ({"at": "now"}, "at to be of type timestamptz"),
    ],
)
def test_a_bad_param_is_named(owner, params, cause):
    state, message = refusal(lambda: run(owner, {"note": "x", **params}))
    assert state == "PT400"
    assert cause in message


def test_a_scope_of_the_wrong_type_is_named(owner):
    assert refusal(lambda: run(owner, {"note": "x"}, scope="Acme")) == (
        "PT400",
        "The recipe echo needs contractId to be of type bigint.",
    )


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("g(s text) returns jsonb stable", "does not exist"),
        ("f(s text) returns jsonb stable security definer", "SECURITY DEFINER"),
        ("f(s text) returns jsonb volatile", "must be STABLE"),
        ("f(s text) returns text stable", "must return one jsonb"),
        ("f(s text) returns setof jsonb stable", "must return one jsonb"),
        ("f() returns jsonb stable", "must take the scope first"),
        ("f(s text, text) returns jsonb stable", "Argument 2 of f needs a name"),
        ("f(s text, a text, p_a text) returns jsonb stable", "Argument 3 of f needs a name"),
        ("f(s text, p_at point) returns jsonb stable", "p_at has the type point"),
    ],
)
def test_an_unfit_function_is_refused(owner, function, cause):
    with owner.connection.transaction(force_rollback=True):
        owner.execute(f"create function {function} language sql as $$ select '{{}}'::jsonb $$")
        assert (
            cause in refusal(lambda: owner.execute("select groundwell.define_recipe('r', 'f')"))[1]
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "My Recipe"}, "cannot name a recipe"),
        ({"records": None, "topics": []}, "would be empty"),
        ({"budget": 0}, "budget must be positive"),
        ({"shrinkable": "{a,null}"}, "shrinkable must list keys"),
        ({"params": {"nope": "x"}}, 'params has "nope"'),
        ({"params": []}, "params must be a JSON object"),
        ({"topics": TOPIC}, "must be a JSON list"),
        ({"topics": ["risks"]}, "Topic 1 is not an object"),
        ({"topics": [TOPIC, TOPIC]}, "Topic 2 repeats the name"),
        ({"topics": [{"query": "x"}]}, "needs a name"),
        ({"topics": [TOPIC | {"name": "query"}]}, 'is named "query"'),
        ({"topics": [TOPIC | {"query": " "}]}, "needs a query"),
        ({"topics": [TOPIC | {"source_types": ["note"]}]}, "unknown fields"),
        ({"topics": [TOPIC | {"sourceTypes": "note"}]}, "needs sourceTypes"),
        ({"topics": [TOPIC | {"sourceTypes": []}]}, "needs sourceTypes"),
        ({"topics": [TOPIC | {"sourceTypes": [1]}]}, "needs sourceTypes"),
        ({"topics": [TOPIC | {"select": "price"}]}, "needs select"),
        ({"topics": [TOPIC | {"limit": 0}]}, "needs limit"),
        ({"topics": [TOPIC | {"limit": "5"}]}, "needs limit"),
        ({"topics": [TOPIC | {"preferRecent": "yes"}]}, "needs preferRecent"),
        ({"topics": [TOPIC | {"dateFrom": "2026-02-30"}]}, "needs dateFrom"),
        ({"topics": [TOPIC | {"dateTo": "yesterday"}]}, "needs dateFrom and dateTo"),
        ({"topics": [TOPIC | {"dateTo": "{{a.b}}"}], "records": None}, "there are none"),
    ],
)
def test_a_bad_definition_is_refused_and_the_old_one_stays(owner, change, cause):
    given = {"name": "echo", "records": "echo", "topics": [TOPIC], **change}
    call = ", ".join(f"{name} => %s" for name in given)
    values = [json.dumps(v) if isinstance(v, dict | list) else v for v in given.values()]
    define = f"select groundwell.define_recipe({call})"
    assert cause in refusal(lambda: owner.execute(define, values))[1]
    assert run(owner, {"note": "x"})["note"] == "x"


def test_a_function_that_becomes_a_definer_stops_running(owner):
    owner.execute(
        """create function later(s text) returns jsonb language sql stable return '{}'::jsonb;
           select groundwell.define_recipe('later', 'later');
           alter function later security definer"""
    )
    assert "SECURITY DEFINER" in refusal(lambda: run(owner, {}, "later"))[1]
    owner.execute("select groundwell.drop_recipe('later')")
    assert refusal(lambda: run(owner, {}, "later")) == ("PT404", 'There is no recipe "later".')


def test_callers_cannot_define_recipes(owner):
    for caller in (owner.as_user(USER), owner.as_service()):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            caller.execute("select groundwell.define_recipe('mine', 'echo')")
