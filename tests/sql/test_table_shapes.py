"""Tables are watched as they are: unscoped, with several columns, conditions and composite keys."""

import psycopg
import pytest

from tests.support.api import Api, wait_for
from tests.support.memos import AUTHOR, STRANGER

SEARCH = """
select *
from match_hybrid('knowledge', %s, %s, p_filters => jsonb_build_object('sources', %s::text[]))
order by source_id
"""


@pytest.fixture(scope="module")
def api(databases):
    """One database for the module. Each test uses a table or a bucket of its own."""
    with databases.migrated() as database, Api(database, cron=False) as api:
        yield api


def hits(reader, table, query="lighthouse", scope=None):
    return reader.rows(SEARCH, [scope, query, [table if "." in table else f"public.{table}"]])


def found(reader, table, field="source_id", **options):
    return [hit[field] for hit in hits(reader, table, **options)]


def settle(api):
    """Wake the indexer and wait for it, since no sweep runs here to repeat a lost wake-up."""
    api.database.execute("select groundwell.wake('knowledge')")
    api.wait_until_idle()


def write(api, statements):
    api.database.execute(statements)
    settle(api)


def test_one_argument_watches_an_unscoped_table_and_its_policy_decides(api):
    write(
        api,
        f"""create table todos (id int primary key, k uuid, task text);
            alter table todos enable row level security;
            create policy own on todos using (k = auth.uid());
            grant select on todos to authenticated, service_role;
            insert into todos values (1, '{AUTHOR}', 'Paint the lighthouse');
            select groundwell.watch('todos', content_column => 'task');
            insert into todos values (2, '{STRANGER}', 'Sell the lighthouse')""",
    )
    database = api.database
    assert found(database.as_user(AUTHOR), "todos") == ["1"]
    assert found(database.as_service(), "todos") == ["1", "2"]
    with pytest.raises(psycopg.Error, match="has no scope column"):
        found(database.as_service(), "todos", scope="")
    assert "" not in database.column("select id from groundwell_list_scopes('knowledge')")


@pytest.mark.parametrize("table", ["found", "reached", "counted", "same", "page"])
def test_a_table_may_have_a_name_that_generated_queries_could_use(api, table):
    write(
        api,
        f"""create table {table} (id int primary key, team text, body text);
        create index on {table} (team);
        select groundwell.watch('{table}', scope_column => 'team', content_column => 'body');
        insert into {table} values (1, 'of {table}', 'Paint the lighthouse')""",
    )
    database = api.database
    assert found(database, table, scope=f"of {table}") == ["1"]
    assert f"of {table}" in database.column("select id from groundwell_list_scopes('knowledge')")
    page = database.value(
        """select match_rows('lighthouse', jsonb_build_object(
          'sources', array[%s], 'scopes', 'all', 'facets', array['team']))""",
        [f"public.{table}"],
    )
    assert (page["total"], [hit["source_id"] for hit in page["hits"]]) == (1, ["1"])


@pytest.mark.parametrize(
    "change", ["disable trigger user", "rename column body to text", "drop column body cascade"]
)
def test_a_watch_that_is_broken_by_the_transaction_that_made_it_is_not_trusted(database, change):
    with database.connection.transaction(force_rollback=True):
        healthy = database.value("select groundwell.healthy_watches('knowledge')")
        database.execute(
            f"""create table jottings (id int primary key, body text);
            select groundwell.watch('jottings', content_column => 'body');
            alter table jottings {change}"""
        )
        assert database.value("select groundwell.healthy_watches('knowledge')") == healthy
        status = database.value(
            """select groundwell_status('knowledge', null, '{"sources": ["public.jottings"]}', 1)"""
        )
        assert "jottings is broken" in status["degraded"]


def test_several_columns_make_one_document_and_each_is_read_in_its_own_format(api):
    write(
        api,
        """create type stage as enum ('open', 'won');
           create table deals (
             id int primary key, name text, stage stage, amount numeric, tags text[], notes text,
             brief jsonb, nothing text);
           insert into deals values (1, 'Lighthouse', 'won', 12.50, '{coast,lamp}',
             '<p>Call <b>Ada</b></p>',
             '{"type": "doc", "content": [{"type": "paragraph",
               "content": [{"type": "text", "text": "New lens"}]}]}', ' ');
           select groundwell.watch('deals',
             content_columns => '{name,stage,amount,tags,notes,brief,nothing}')""",
    )
    assert found(api.database, "deals", "content") == [
        "name: Lighthouse\nstage: won\namount: 12.50\ntags:\ncoast\nlamp\nnotes: Call Ada\n"
        "brief: New lens"
    ]
    api.database.execute("update deals set amount = 99")
    assert "12.50" not in str(hits(api.database, "deals"))
    settle(api)
    assert found(api.database, "deals", query="99") == ["1"]


def test_the_names_of_columns_match_no_row_and_rows_of_an_earlier_release_are_put_right(api):
    write(
        api,
        f"""create table faults (id int primary key, "café report" text, resolution text);
            insert into faults values (1, 'Lamp 🔦 out', 'Replaced'),
              (2, E'Blurry\\nresolution: low', 'Cleaned'), (3, '{"Dim lamp. " * 200}', 'Rewired');
            select groundwell.watch('faults', content_columns => '{{café report,resolution}}')""",
    )
    database = api.database

    def check():
        for query in ("resolution", '"resolution"'):
            assert found(database, "faults", query=query) == ["2"]
        assert found(database, "faults", query="café report") == []
        assert found(database, "faults", query="replaced rewired") == ["1", "3"]

    check()
    database.execute(
        """update groundwell.chunk_texts set labels = null;
           select groundwell.outdate_terms('knowledge', null);
           select groundwell.retokenize(s) from groundwell.scopes s where outdated_through > 0"""
    )
    assert found(database, "faults", query="resolution") == ["1", "2", "3"]
    write(
        api,
        """update groundwell.documents set chunker_version = 2;
           update groundwell.collections set chunker_version = 2""",
    )
    wait_for(lambda: database.value("select min(chunker_version) from groundwell.documents") > 2)
    check()


def test_a_row_with_a_title_and_no_body_is_found_by_its_title(api):
    write(
        api,
        """create table cards (id int primary key, title text, body text);
           insert into cards values
             (1, 'Lighthouse', null), (2, 'lighthouse.pdf', ' '), (3, 'A lighthouse', '<p></p>'),
             (4, null, null);
           select groundwell.watch('cards', content_column => 'body', title_column => 'title')""",
    )
    assert found(api.database, "cards", "content") == [
        "Lighthouse",
        "lighthouse.pdf",
        "A lighthouse",
    ]
    assert found(api.database, "cards", query="4") == []


def test_a_row_is_indexed_and_returned_only_while_it_meets_the_condition(api):
    database = api.database
    stored = """select source_key from groundwell.documents d join groundwell.watches w
                on w.id = d.watch_id where w.source = 'posts'::regclass order by 1"""
    write(
        api,
        """create table posts (id int primary key, body text, state text, deleted_at timestamptz);
           insert into posts values
             (1, 'lighthouse', 'live', null), (2, 'lighthouse', 'draft', null),
             (3, 'lighthouse', 'live', now()), (4, 'lighthouse', null, null);
           select groundwell.watch('posts', content_column => 'body', condition =>
             $$posts.deleted_at is null and (state like 'liv%' or id < 0) -- published$$)""",
    )
    assert found(database, "posts") == database.column(stored) == ["1"]

    database.execute("update posts set deleted_at = now() where id = 1")
    assert found(database, "posts") == []
    write(api, "update posts set state = 'live' where id = 2")
    assert found(database, "posts") == database.column(stored) == ["2"]

    database.execute("select groundwell.reconcile()")
    assert database.value("select count(*) from groundwell.changes") == 0


def test_a_condition_must_depend_on_the_row_alone(api):
    database = api.database
    database.execute(
        """create table ads (id int primary key, body text, owner uuid, ends timestamptz);
           create function is_live(int) returns boolean immutable return true"""
    )
    watch = "select groundwell.watch('ads', content_column => 'body', condition => %s)"
    for condition, cause in [
        ("ends > now()", "not immutable"),
        ("owner = auth.uid()", "not immutable"),
        ("random() < 0.5", "not immutable"),
        ("id in (select 1)", "cannot use subquery"),
        ("is_live(id)", r"function is_live\(integer\), which belongs to neither"),
        ("ads is not null", "whole row"),
        ("true; drop table ads", "more than one statement"),
        ("true) or (true", "syntax error"),
        ("true order by 1", "condition: "),
        ("", "syntax error"),
        ("id", "must be type boolean"),
        ("edns is null", 'column "edns" does not exist'),
    ]:
        with pytest.raises(psycopg.Error, match=cause) as refusal:
            database.execute(watch, [condition])
        assert refusal.value.sqlstate == "PT400"
    database.execute(watch, ["true"])
    database.execute(watch, ["case when ends > '2020-01-01' then lower(body) <> 'a AS passes' end"])


def test_a_condition_that_no_longer_fits_the_table_is_named(api):
    database = api.database
    with database.connection.transaction(force_rollback=True):
        database.execute(
            """create type mood as enum ('live'); create table moods (
                 id int primary key, body text, mood mood);
               select groundwell.watch(
                 'moods', content_column => 'body', condition => $$mood = 'live'$$);
               alter type mood rename value 'live' to 'on';
               insert into moods values (1, 'a', 'on')"""
        )
        fault, obstacle = database.execute(
            """select groundwell.watch_fault(w), groundwell.repair_obstacle(w)
               from groundwell.watches w where source = 'moods'::regclass"""
        ).fetchone()
    assert fault
    assert obstacle.startswith("condition: invalid input value for enum")


def test_a_composite_key_is_a_json_array_in_every_time_zone(api):
    database = api.database
    write(
        api,
        """create table pages (
             site int, slug text, at timestamptz, body text, primary key (site, slug, at))
           partition by range (at);
           create table all_pages partition of pages default;
           grant select on pages to service_role;
           select groundwell.watch('pages', scope_column => 'site', content_column => 'body');
           begin; set local timezone = 'Asia/Tokyo';
           insert into pages values
             (1, 'a"b', '2026-01-02 12:00+09', 'lighthouse'), (1, 'c', 'infinity', 'lighthouse');
           commit""",
    )
    service = database.as_service()
    service.execute("set timezone = 'America/Lima'")
    first = '[1,"a\\"b","2026-01-02T03:00:00Z"]'
    assert found(service, "pages", scope="1") == [first, '[1,"c","infinity"]']

    write(api, "update pages set slug = 'd' where slug = 'c'")
    assert found(service, "pages", scope="1") == [first, '[1,"d","infinity"]']
    database.execute("select groundwell.reconcile()")
    assert database.value("select count(*) from groundwell.changes") == 0


@pytest.mark.parametrize(("key", "wanted"), [("a", "7"), ("a, b", '[7,"7"]')])
def test_keys_are_matched_by_index_under_a_policy_and_odd_ones_match_nothing(api, key, wanted):
    database = api.database
    with database.connection.transaction(force_rollback=True):
        database.execute(
            f"""create table parts (a int, b text, body text, primary key ({key}));
                select groundwell.watch('parts', content_column => 'body');
                insert into parts select n, n from generate_series(1, 5000) n; analyze parts;
                alter table parts enable row level security;
                create policy some_rows on parts using (body is null);
                grant select on parts to authenticated"""
        )
        query = database.value(
            """select format('select %%s from parts t where %%s',
                 groundwell.key_sql(w),
                 groundwell.key_match_sql(w, format('%%L::text[]', %s::text[])))
               from groundwell.watches w where source = 'parts'::regclass""",
            [[wanted, "x", "[1", "{}", '["x","y"]', "[7]", "99999999999", None]],
        )
        database.execute("set local role authenticated")
        assert database.column(query) == [wanted]
        assert "Index Cond" in str(database.column(f"explain {query}"))


def test_a_second_watch_says_what_it_replaced_and_different_parents_are_warned_of(api):
    owner, said = api.database.connect(), []
    owner.add_notice_handler(lambda notice: said.append(notice.message_primary))

    def warnings(call):
        said.clear()
        owner.execute(f"select groundwell.{call}")
        return [each for each in said if "no index" not in each and "No API role" not in each]

    with owner.transaction(force_rollback=True):
        owner.execute(
            """select groundwell.unwatch(source) from groundwell.watches;
               create table firms (id int primary key, name text);
               create table bids (id int primary key, firm int references firms, name text);
               create table remarks (id int primary key, bid int references bids, name text)"""
        )
        assert warnings("watch('firms', 'knowledge', 'id', 'name')") == []
        assert warnings("watch('bids', 'knowledge', 'firm', 'name', language => 'German')") == []
        (clash,) = warnings("watch('remarks', 'knowledge', 'bid', 'name')")
        assert "remarks are keys of bids, but those of firms are keys of firms" in clash

        # No UUID is equal to a number, though a text can be equal to either.
        owner.execute(
            """create table teams (id uuid primary key, name text);
               create table tags (id text primary key, name text)"""
        )
        assert warnings("watch('teams', 'knowledge', 'id', 'name')") == []
        assert "keys of firms" in warnings("watch('tags', 'knowledge', 'id', 'name')")[0]
        owner.execute("select groundwell.unwatch('teams'), groundwell.unwatch('tags')")

        (replaced,) = warnings("watch('bids', content_columns => '{name,firm}')")
        earlier = replaced.removeprefix("This replaces groundwell.").removesuffix(".")
        assert earlier == (
            "watch(source => 'public.bids', collection => 'knowledge', id_column => 'id', "
            "scope_column => 'firm', content_columns => '{name}', language => 'german')"
        )
        owner.execute("select groundwell.unwatch('remarks')")
        assert "'{name,firm}'" in warnings(earlier)[0]
        assert warnings(earlier) == []


def test_a_bucket_is_searched_under_storages_policies_and_an_overwrite_is_read_again(api):
    database, author = api.database, api.database.as_user(AUTHOR)
    api.put_object("reports", f"2026/{AUTHOR}/plan.md", b"old lighthouse")
    api.put_object("reports", f"2026/{STRANGER}/plan.md", b"other lighthouse")
    api.put_object("reports", f"2026/{AUTHOR}/plan.log", b"logged lighthouse")
    api.put_object("unwatched", f"2026/{AUTHOR}/plan.md", b"unwatched lighthouse")
    write(
        api,
        """create policy own on storage.objects for select
             using ((storage.foldername(name))[2] = auth.uid()::text);
           select groundwell.watch_bucket('reports', condition => $$name not like '%.log'$$)""",
    )
    (hit,) = hits(author, "storage.objects")
    assert (hit["content"], hit["path"]) == ("old lighthouse", f"2026/{AUTHOR}/plan.md")
    assert hit["source_type"] == "reports"

    api.put_object("reports", f"2026/{AUTHOR}/plan.md", b"new lighthouse")
    assert "old lighthouse" not in found(author, "storage.objects", "content")
    settle(api)
    assert found(author, "storage.objects", "content") == ["new lighthouse"]

    # A URL would normalise away the dot in this path, and so name the other user's object.
    database.execute(
        "insert into storage.objects (bucket_id, name) values ('reports', %s)",
        [f"./{AUTHOR}/../2026/{STRANGER}/plan.md"],
    )
    settle(api)
    assert found(author, "storage.objects", "content") == ["new lighthouse"]

    database.execute("select groundwell.unwatch_bucket('reports')")
    everywhere = author.column("select source from match_hybrid('knowledge', null, 'lighthouse')")
    assert "storage.objects" not in everywhere
    triggers = (
        "select count(*) from pg_trigger where tgname ~ '^groundwell' and tgrelid = %s::regclass"
    )
    assert database.value(triggers, ["storage.objects"]) == 0


def test_several_buckets_can_be_watched_and_a_folder_can_be_the_scope(api):
    database = api.database
    for path in ("red/a.txt", "blue/deep/b.txt", "loose.txt", "red/.emptyFolderPlaceholder"):
        api.put_object("teams", path, b"lighthouse")
    api.put_object("flat", "green/c.txt", b"lighthouse")
    write(
        api,
        """select groundwell.watch_bucket('teams', scope_folder => 1);
           select groundwell.watch_bucket('flat')""",
    )
    service = database.as_service()
    assert found(service, "storage.objects", "path", scope="red") == ["red/a.txt"]
    assert found(service, "storage.objects", "path") == ["green/c.txt"]
    scopes = set(service.column("select id from groundwell_list_scopes('knowledge')"))
    assert scopes - {"1"} == {"blue", "red"}
    assert service.value("select groundwell_scope('knowledge', 'blue')")["reachable"]

    with pytest.raises(psycopg.Error, match="no bucket 'taems'"):
        database.execute("select groundwell.watch_bucket('taems')")
    database.execute("select groundwell.unwatch('storage.objects')")
