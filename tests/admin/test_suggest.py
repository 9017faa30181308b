"""`groundwell suggest`, on a fictional help desk."""

import pytest

from groundwell.admin.migrate import migrate
from groundwell.admin.suggest.migration import Proposal, as_migration
from groundwell.tokens import estimate_tokens
from tests.support.commands import Shell

BODY = "The printer on the second floor jams whenever it rains. " * 40
SCHEMA = f"""
create table teams (id uuid primary key, name text, stripe_customer_id text);
create table customers (
  id bigint primary key, team_id uuid not null references teams, first_name text, last_name text,
  title text, email text, "apiKey" text, password_hash text, handle text, internal_notes text);
create table tickets (
  id bigint primary key, team_id uuid not null references teams,
  customer_id bigint not null references customers, subject text, body text, beschreibung text,
  queue text check (queue in ('a', 'b')), status text, metadata jsonb, tags text[],
  updated_at timestamptz, created_at timestamptz, deleted_at timestamptz, is_archived boolean);
create index on tickets (team_id);
create table ticket_comments (
  ticket_id bigint references tickets, number int, author_id uuid not null references auth.users,
  text text, "createdAt" timestamptz, primary key (ticket_id, number));
create table "Wiki's
pages; select 1/0" (id int primary key, team_id uuid references teams, "Bo""dy text" text);
create table events (at date, id int, note text, primary key (at, id)) partition by range (at);
create table events_all partition of events default;
create table api_keys (id int primary key, name text, key text);
create table ticket_watchers (ticket_id bigint, user_id uuid, primary key (ticket_id, user_id));
create table imports (body text);
create view open_tickets as select * from tickets;

grant select on teams, tickets, ticket_comments, "Wiki's
pages; select 1/0" to authenticated;
grant select (id, team_id, first_name, last_name, title, email, "apiKey", handle)
  on customers to authenticated;
alter table tickets enable row level security;
create policy members on tickets using (team_id = (auth.jwt() ->> 'team')::uuid);
alter table ticket_comments enable row level security;

insert into teams values (gen_random_uuid(), 'Support');
insert into customers (id, team_id, handle) select 1, id, md5('1') from teams;
insert into tickets (id, team_id, customer_id, body, beschreibung)
select n, id, 1, '{BODY}', 'Er klemmt' from teams, generate_series(1, 500) n;
insert into storage.buckets (id, name, allowed_mime_types)
values ('manuals', 'manuals', null), ('avatars', 'avatars', null), ('b', 'b', '{{image/*}}');
"""


@pytest.fixture(scope="module")
def desk(databases):
    with databases.blank() as database:
        migrate(database.url)
        database.execute(SCHEMA)
        yield database


@pytest.fixture(scope="module")
def proposals(desk):
    found = Shell(database_url=desk.url).json("suggest")["proposals"]
    return {each["subject"].removeprefix("public."): each for each in found}


def test_it_picks_text_title_date_tenant_and_soft_deletes(proposals):
    assert proposals["tickets"]["arguments"] == {
        "source": "public.tickets",
        "content_columns": ["body", "beschreibung", "tags"],
        "scope_column": "team_id",
        "title_column": "subject",
        "date_column": "created_at",
        "condition": "deleted_at is null and is_archived is not true",
    }
    assert proposals["teams"]["arguments"]["scope_column"] == "id"
    assert proposals["tickets"]["tokens"] == pytest.approx(500 * estimate_tokens(BODY), rel=0.1)


def test_comments_are_a_thread_and_its_parent_is_not_taken_for_a_tenant(proposals):
    assert proposals["ticket_comments"]["arguments"] == {
        "source": "public.ticket_comments",
        "content_columns": ["text"],
        "date_column": "createdAt",
        "thread_column": "ticket_id",
        "author_column": "author_id",
    }


def test_secrets_and_columns_that_users_cannot_select_are_left_out(proposals):
    customers = proposals["customers"]
    assert customers["arguments"]["content_columns"] == [
        "first_name",
        "last_name",
        "title",
        "email",
    ]
    assert "Left out, in case they are secret: apiKey, password_hash, handle." in customers["notes"]


def test_what_is_not_proposed_has_a_reason_and_our_own_tables_are_not_listed(proposals):
    reasons = {name: each["leftOut"] for name, each in proposals.items() if each["leftOut"]}
    assert reasons == {
        "api_keys": "settings, logs or credentials",
        "teams": "names or labels",
        "imports": "no primary key that a watch can use",
        "ticket_watchers": "no text to search",
        "bucket avatars": "pictures, video or sound",
        "bucket b": "pictures, video or sound",
    }
    assert len(proposals) - len(reasons) == 6


def test_it_warns_where_users_would_find_everything_or_nothing(proposals):
    assert proposals["tickets"]["warning"] is None
    assert "no row level security" in proposals["customers"]["warning"]
    assert "no select policy" in proposals["ticket_comments"]["warning"]
    assert "may not select" in proposals["events"]["warning"]


def test_it_changes_nothing_and_what_it_prints_runs(desk, proposals):
    shell, count = Shell(database_url=desk.url), "select count(*) from groundwell.watches"
    before = desk.value(count)
    migration = shell.run("suggest")
    assert desk.value(count) == before
    desk.execute(migration)
    assert desk.value(count) == before + 6
    assert "There is nothing new to watch." in shell.run("suggest")


def test_it_runs_before_groundwell_is_installed_and_past_a_locked_table(blank_database):
    blank_database.execute("create table notes (id int primary key, body text)")
    with blank_database.connection.transaction():
        blank_database.execute("lock notes")
        assert "source => 'public.notes'" in Shell(database_url=blank_database.url).run("suggest")


@pytest.mark.parametrize("name", ["a'b\\c", "a\nb\x1b[2J'\\", "a\rb"])
def test_a_name_stays_text(desk, name):
    call = as_migration([Proposal(name, "f", {"given": name}, [name])])
    echo = call.replace("groundwell.f(", "(").replace("given =>", "")
    assert desk.value(echo.encode()) == name
