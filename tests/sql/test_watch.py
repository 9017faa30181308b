"""One call makes a table searchable, and every kind of write is right in the next search."""

import psycopg
import pytest

from tests.support.memos import AUTHOR, TABLE, WATCH

FRESH = {"fresh": True, "degraded": None, "capped": False} | dict.fromkeys(
    ["pending", "unembedded", "failed"], 0
)


def watch(database, table, **arguments):
    given = {"collection": "knowledge", "scope_column": "org", "content_column": "body"} | arguments
    named = ", ".join(f"{name} => %({name})s" for name in given)
    database.execute(f"select groundwell.watch('{table}', {named})", given)


def several(*columns):
    return {"content_column": None, "content_columns": list(columns)}


def contents(api, scope, query):
    api.wait_until_idle()
    return api.database.column(
        "select content from match_hybrid('knowledge', %s, %s)", [scope, query]
    )


def test_insert_update_move_delete_and_truncate_are_each_right_in_the_next_search(memos):
    number = memos.add("The retainer renews in March.", "Billing", kind="note")
    reply = memos.search("retainer")
    (hit,) = reply["hits"]
    assert reply["freshness"] == FRESH
    assert (hit["source"], hit["sourceId"], hit["path"], hit["sourceType"]) == (
        "public.memos",
        str(number),
        "Billing",
        "note",
    )
    assert (hit["start"], hit["end"], hit["startLine"], hit["endLine"]) == (0, 29, 1, 1)

    memos.edit(number, "The retainer renews in June.")
    assert memos.texts("retainer") == ["The retainer renews in June."]

    memos.database.execute("update memos set client_no = 2")
    assert memos.texts("retainer", wait=0) == []
    assert memos.texts("retainer", client=2) == ["The retainer renews in June."]

    memos.database.execute("delete from memos")
    assert memos.texts("retainer", client=2, wait=0) == []

    memos.add("A retainer of its own.")
    assert memos.texts("retainer") == ["A retainer of its own."]
    memos.database.execute("truncate memos")
    assert memos.search("retainer", wait=0) == {"hits": [], "freshness": FRESH}
    memos.api.wait_until_idle()
    assert [memos.count(table) for table in ("documents", "chunks", "chunk_texts")] == [0, 0, 0]


def test_watch_indexes_existing_rows_and_repeating_it_queues_nothing(api):
    api.database.execute(TABLE)
    api.database.execute("insert into memos (client_no, body) values (1, 'older lighthouse')")
    api.database.execute(WATCH)
    assert contents(api, "1", "lighthouse") == ["older lighthouse"]

    api.stop_functions()
    api.database.execute(WATCH)
    assert api.database.value("select index_status('knowledge', '1')")["fresh"]


def test_watching_other_columns_indexes_the_rows_again(memos):
    memos.add("body words", "subject words")
    assert memos.texts("words") == ["body words"]
    watch(memos.database, "memos", scope_column="client_no", content_column="subject")
    assert memos.texts("words") == ["subject words"]


def test_unwatch_removes_the_triggers_and_all_that_was_indexed(memos, openai):
    emptied = memos.add("The last row of its scope.", client=2)
    memos.api.wait_until_idle()
    memos.database.execute("delete from memos where memo_no = %s", [emptied])
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.database.execute("select groundwell.unwatch('public.memos')")
    assert memos.texts("lighthouse") == []
    assert [memos.count(table) for table in ("documents", "chunk_texts", "vectors")] == [0, 0, 0]
    triggers = "select count(*) from pg_trigger where tgrelid = 'memos'::regclass"
    assert memos.database.value(triggers) == 0


def test_an_update_of_an_unwatched_column_makes_no_job_and_no_embedding_call(memos, openai):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    calls = len(openai.requests)
    memos.database.execute("update memos set pinned = true, body = body || ''")
    memos.database.execute("select groundwell.reconcile()")
    assert (memos.count("changes"), memos.count("jobs"), len(openai.requests)) == (0, 0, calls)


def test_a_signed_in_user_with_no_rights_on_our_schema_can_write(memos):
    memos.database.as_user(AUTHOR).execute("insert into memos (client_no, body) values (1, 'hi')")
    assert memos.texts("hi", user=AUTHOR) == ["hi"]


def test_changed_keys_null_scopes_and_empty_content_are_accounted_for(memos):
    number = memos.add("A lighthouse.", None)
    blank_number = memos.add(None, None)
    memos.add("A lighthouse of nobody's.", client=None)
    memos.database.execute("update memos set memo_no = 99 where memo_no = %s", [number])
    (hit,) = memos.search("lighthouse")["hits"]
    assert (hit["sourceId"], hit["path"]) == ("99", "99")
    (blank,) = memos.status()["documents"]
    assert blank["path"] == str(blank_number)
    assert (blank["state"], blank["reason"]) == ("skipped", "It is empty.")


def test_odd_names_stay_names_and_scopes_are_read_by_their_type(api):
    api.database.execute(
        """create schema "My App";
           create table "My App"."no%tes; --" ("the ""id" text primary key, org uuid, "b%Ody" text);
           insert into "My App"."no%tes; --"
           values ('a''b', 'abcdefab-0000-0000-0000-000000000000', 'A lighthouse.');
           select groundwell.watch('"My App"."no%tes; --"', 'knowledge', 'org', 'b%Ody');
           update "My App"."no%tes; --" set "b%Ody" = 'The lighthouse.'"""
    )
    scope = "ABCDEFAB-0000-0000-0000-000000000000"
    assert contents(api, scope, "lighthouse") == ["The lighthouse."]
    assert contents(api, "not a uuid'); --", "lighthouse") == []


def test_writes_straight_to_a_partition_and_attached_partitions_are_found(api):
    api.database.execute(
        """create table logs (id int primary key, org text, body text) partition by range (id);
           create table early partition of logs for values from (0) to (10);
           create table late (like logs)"""
    )
    watch(api.database, "logs")
    api.database.execute("insert into early values (1, 'a', 'first lighthouse')")
    api.database.execute("update early set body = 'one lighthouse'")
    assert contents(api, "a", "lighthouse") == ["one lighthouse"]

    api.database.execute("insert into late values (11, 'a', 'two lighthouses')")
    api.database.execute("alter table logs attach partition late for values from (10) to (20)")
    assert api.database.value("select index_status('knowledge', 'a')")["pending"] == 1
    api.database.execute("select groundwell.reconcile(); select groundwell.sweep()")
    assert len(contents(api, "a", "lighthouse")) == 2


def test_a_write_in_replica_mode_is_logged_too(memos):
    memos.add("old lighthouse")
    memos.api.wait_until_idle()
    memos.database.as_superuser().execute(
        "set session_replication_role = replica; update memos set body = 'new lighthouse'"
    )
    assert memos.texts("lighthouse") == ["new lighthouse"]


@pytest.mark.parametrize(
    ("damage", "repair", "column", "reason"),
    [
        ("rename body to text", "rename text to body", "text", "its column body is gone"),
        ("disable trigger user", "enable trigger user", "body", "triggers are disabled"),
    ],
)
def test_a_broken_watch_keeps_the_write_withholds_old_text_and_heals(
    memos, damage, repair, column, reason
):
    memos.add("old lighthouse")
    memos.api.wait_until_idle()
    memos.database.execute(f"alter table memos {damage}")
    memos.database.execute(f"update memos set {column} = 'new lighthouse'")
    reply = memos.search("lighthouse")
    assert reply["hits"] == []
    assert reason in reply["freshness"]["degraded"]

    memos.database.execute("select groundwell.sweep()")
    memos.database.execute(f"alter table memos {repair}")
    assert "old lighthouse" not in memos.texts("lighthouse", wait=0)
    memos.database.execute("select groundwell.sweep()")
    assert memos.texts("lighthouse") == ["new lighthouse"]


def test_the_app_can_change_a_watched_columns_type_and_drop_its_table(memos):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.database.execute("alter table memos alter body type varchar(99) using upper(body)")
    memos.database.execute("select groundwell.reconcile(); select groundwell.sweep()")
    assert memos.texts("lighthouse") == ["A LIGHTHOUSE."]

    memos.database.execute("drop table memos")
    assert memos.search("lighthouse") == {"hits": [], "freshness": FRESH}
    memos.database.execute("select groundwell.sweep()")
    assert memos.count("chunk_texts") == 0


def test_watch_names_what_is_wrong_with_its_arguments(database):
    database.execute(
        """create table pairs (a int, b float, org text, body text, primary key (a, b));
           create table loose (id int, org text, body text);
           create table fine (id int primary key, org text, body text, size float, file bytea);
           create view seen as select * from fine"""
    )
    for table, arguments, cause in [
        ("pairs", {}, "primary key: column b has type double precision"),
        ("loose", {}, "no primary key"),
        ("loose", {"id_column": "id"}, "not both unique and not null"),
        ("seen", {}, "not an ordinary or partitioned table"),
        ("fine", {"content_column": "bdoy"}, "has no column bdoy"),
        ("fine", {"content_column": "size"}, "has type double precision"),
        ("fine", {"date_column": "body"}, "date_column: column body has type text"),
        ("fine", {"collection": "docs"}, "no collection 'docs'"),
        ("fine", {"content_column": None}, "either content_column or content_columns"),
        ("fine", {"content_columns": ["org"]}, "either content_column or content_columns"),
        ("fine", several("body", "body"), "repeated name"),
        ("fine", several("body", "szie"), "has no column szie"),
        ("fine", several("body", "file"), "column file has type bytea"),
        ("fine", several("body", "size") | {"collection": "code"}, "source file is one column"),
        ("fine", several("body", "org") | {"storage_bucket": "b"}, "path of an object"),
        ("fine", {"scope_column": None, "storage_bucket": "b"}, "needs a scope_column"),
        ("fine", {"thread_column": "size"}, "thread_column: column size has type"),
        ("fine", {"author_column": "who"}, "author_column: table fine has no column who"),
        ("fine", {"author_column": "org", "collection": "code"}, "for messages"),
        ("fine", {"language": "klingon"}, "no stemmer for 'klingon'"),
    ]:
        with pytest.raises(psycopg.Error, match=cause) as refusal:
            watch(database, table, **arguments)
        assert refusal.value.diag.message_hint


def test_watch_warns_when_the_scope_column_has_no_index(database):
    warnings = []
    database.connection.add_notice_handler(lambda notice: warnings.append(notice.message_hint))
    database.execute("create table fine (id int primary key, org text, body text)")
    watch(database, "fine")
    assert "create index on fine (org);" in warnings
    assert "grant select on fine to authenticated, service_role;" in warnings
