"""Which tables `groundwell suggest` proposes, and which tenant it gives them. All are fictional."""

import pytest

from tests.support.commands import Shell

FORUM = """
create table profiles (id uuid primary key references auth.users, display_name text, email text);
create table topics (
  id int primary key, starter_id uuid not null references profiles, title text, thumbnail text);
create table posts (
  id int primary key, topic_id int not null references topics,
  author_id uuid not null references profiles, body text, created_at timestamptz);
create table votes (
  topic_id int not null references topics, voter uuid not null references profiles);
create table blog_posts (
  id int primary key, topic_id int not null references topics, title text, body text,
  created_at timestamptz);
create table parts (
  id int primary key, part_number text,
  words tsvector generated always as (to_tsvector('simple', part_number)) stored);
create table songs (id int primary key, name text);
create table boards (id int primary key, name text);
create table categories (id int primary key, name text, description text);
create table exchange_rates (id int primary key, name text, note text);
create table mail_templates (id int primary key, subject text, body text);
create table search_history (id int primary key, text text);
create table imports (id int primary key, error_message text);
create policy own on topics using (starter_id = auth.uid());
create policy own on votes using (voter = auth.uid() and topic_id in (select id from topics));
create policy of_topic on posts using (topic_id in (select id from topics));

insert into auth.users (id) values (gen_random_uuid());
insert into profiles select id, 'Sample', 'sample.user.1984@example.com' from auth.users;
insert into topics select 1, id, 'Hello', 'my holiday picture.png' from profiles;
insert into songs select n, 'A song' from generate_series(1, 600) n;
"""
TEAMS = """
create table teams (id int primary key, name text);
create table users (
  id uuid primary key references auth.users, team_id int references teams, name text);
create table invoices (id int primary key, team_id int not null references teams, note text);
create table documents (id int primary key, team_id int references teams, body text);
insert into auth.users (id) values (gen_random_uuid());
insert into users select id from auth.users;
insert into teams values (1);
insert into documents values (1, 1, 'A lease.');
"""


def proposed(database):
    found = Shell(database_url=database.url).json("suggest")["proposals"]
    return {each["subject"].removeprefix("public."): each for each in found if each["function"]}


def test_it_proposes_what_users_write_and_comments_out_the_rest(blank_database):
    blank_database.execute(FORUM)
    arguments = {name: each["arguments"] for name, each in proposed(blank_database).items()}
    assert {name: each["content_columns"] for name, each in arguments.items()} == {
        "blog_posts": ["body"],
        "parts": ["part_number"],
        "posts": ["body"],
        "profiles": ["email"],
        "songs": ["name"],
        "topics": ["title"],
    }
    assert arguments["posts"]["thread_column"] == "topic_id"
    assert arguments["parts"]["title_column"] == "part_number"
    assert "thread_column" not in arguments["blog_posts"]
    # Two tables' policies read a profile's key, and two a topic's. Neither is a tenant.
    assert not any("scope_column" in each for each in arguments.values())

    migration = Shell(database_url=blank_database.url).run("suggest")
    for table in ("boards", "categories", "exchange_rates", "mail_templates", "search_history"):
        assert f"\n-- select groundwell.watch(source => 'public.{table}'," in migration


def test_every_table_is_scoped_although_some_rows_have_no_tenant(blank_database):
    blank_database.execute(TEAMS)
    blank_database.execute("insert into documents values (2, null, 'A handbook for everyone.')")
    scopes = [each["arguments"].get("scope_column") for each in proposed(blank_database).values()]
    assert scopes == ["team_id"] * 3
    notes = proposed(blank_database)["documents"]["notes"]
    assert "A search that names scopes leaves out the rows with no team_id." in notes


@pytest.mark.parametrize("table", ["documents", "invoices"])
def test_a_tenant_key_without_its_foreign_key_scopes_its_table_too(blank_database, table):
    blank_database.execute(TEAMS)
    blank_database.execute(f"alter table {table} drop constraint {table}_team_id_fkey")
    scopes = [each["arguments"].get("scope_column") for each in proposed(blank_database).values()]
    assert scopes == ["team_id"] * 3
