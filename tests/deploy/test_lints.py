"""Supabase's lint rules, written from their descriptions. Each is shown to catch a fault."""

import re

import pytest

OURS = "relnamespace::regnamespace::text ~ '^(public|groundwell)'"
OUR_FUNCTIONS = "pronamespace::regnamespace::text ~ '^(public|groundwell)'"
EXPOSED = "relnamespace = 'public'::regnamespace"

# name: (a query for the offenders, a statement that makes one)
LINTS = {
    "0001 unindexed foreign key": (
        f"""select conname from pg_constraint k join pg_class c on c.oid = conrelid
            where contype = 'f' and {OURS} and not exists (
              select from pg_index where indrelid = conrelid and indisvalid
                and (indkey::int2[])[0:cardinality(conkey) - 1] = conkey)""",
        "create table t (project uuid references projects)",
    ),
    "0003 per-row auth function": (
        r"""select policyname from pg_policies
            where concat(qual, with_check) ~ '(?<!SELECT )(auth\.\w+|current_setting)\('""",
        "create policy p on projects as restrictive using (owner_id = auth.uid())",
    ),
    "0006 multiple permissive policies": (
        """select tablename from pg_policies,
             unnest('{anon,authenticated}'::name[]) role,
             unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) action
           where permissive = 'PERMISSIVE' and roles && array[role, 'public']
             and cmd in (action, 'ALL')
           group by schemaname, tablename, role, action having count(*) > 1""",
        "create policy p on projects for select using (true)",
    ),
    "0008 RLS without a policy": (
        f"""select relname from pg_class c where {OURS} and relrowsecurity
              and not exists (select from pg_policy where polrelid = c.oid)""",
        "create table t (); alter table t enable row level security",
    ),
    "0010 definer view": (
        f"""select relname from pg_class where {EXPOSED} and relkind = 'v'
              and not coalesce(reloptions, '{{}}')
                && '{{security_invoker=true,security_invoker=on}}'""",
        "create view v as select 1",
    ),
    "0011 mutable search path": (
        f"""select proname from pg_proc where {OUR_FUNCTIONS} and prokind <> 'a'
              and not exists (select from unnest(proconfig) c where c like 'search_path=%')""",
        "create function groundwell.f() returns int language sql return 1",
    ),
    "0013 RLS off": (
        f"""select relname from pg_class
            where {EXPOSED} and relkind in ('r', 'p') and not relrowsecurity""",
        "create table t ()",
    ),
    "0014 extension in public": (
        "select extname from pg_extension where extnamespace = 'public'::regnamespace",
        "create extension citext with schema public",
    ),
    "0028 and 0029 definer function that the API's users can call": (
        """select proname from pg_proc, unnest('{anon,authenticated}'::name[]) role
           where pronamespace = 'public'::regnamespace and prosecdef
             and has_function_privilege(role, oid, 'execute')""",
        "create function f() returns int language sql security definer return 1",
    ),
}


@pytest.fixture(scope="module")
def database(databases):
    with databases.migrated() as database:
        yield database


@pytest.mark.parametrize("lint", LINTS)
def test_the_schema_passes(database, lint):
    offenders, fault = LINTS[lint]
    assert database.column(offenders) == []
    with database.connection.transaction(force_rollback=True):
        database.execute(fault)
        assert database.column(offenders)


def writes_without_where(body):
    """The UPDATE and DELETE statements that have no WHERE of their own."""
    body = re.sub(r"--.*", "", body)
    for start in re.finditer(
        r"(?i)\b(delete\s+from\s|update\s+[\w.%$]+(\s+\w+){0,2}\s+set\s)", body
    ):
        depth, words = 0, []
        for token in re.findall(r"[();]|\w+", body[start.end() :]):
            depth += (token == "(") - (token == ")")
            if token == ";" or depth < 0:
                break
            words += [token.lower()] * (depth == 0)
        if "where" not in words:
            yield body[start.start() : start.end() + 40]


def test_no_function_would_be_stopped_by_safeupdate(database):
    # Supabase loads safeupdate into API connections; the embedded stack has no build of it.
    bodies = database.column(
        f"select pg_get_functiondef(oid) from pg_proc where {OUR_FUNCTIONS} and prokind <> 'a'"
    )
    assert [write for body in bodies for write in writes_without_where(body)] == []
    faulty = "update t x set a = (select 1 where true); with d as (delete from t) select where true"
    assert len(list(writes_without_where(faulty))) == 2
