"""Above 10,000 chunks, indexes pick the candidates. The page must stay full, right and private."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwell.admin import hnsw
from groundwell.admin.doctor import scopes
from groundwell.errors import ConflictError, NotFoundError
from tests.support.index import POST_CHUNKS

DIMENSIONS = 128
FILES, CHUNKS_A_FILE = 100, 110
# The percentage of files that each reader can see.
SHARES = {"everything": 100, "nearly everything": 95, "a twentieth": 5}

# Chunks written straight into the index. A file's vectors lie together, so hiding it hides a
# whole neighbourhood, and only the last five files have the word "secret".
FILL = f"""
select setseed(0.5);
select groundwell.set_model('code', 'openai:m@{DIMENSIONS}');
insert into projects (name) values ('large');
insert into project_files (project_id, path)
select id, n from projects, generate_series(0, {FILES - 1}) n;
create policy by_share on project_files to authenticated
  using (path::integer < (select (auth.jwt() ->> 'share')::integer));
delete from groundwell.changes;
insert into groundwell.scopes (collection, scope_key) select 'code', id from projects;
insert into groundwell.documents
  (watch_id, source_key, scope_id, state, title, chunk_count, chunker_version, changed_at)
select w.id, f.id, s.id, 'indexed', f.path, {CHUNKS_A_FILE}, 1, now()
from project_files f, groundwell.scopes s, groundwell.watches w where w.collection = 'code';
insert into groundwell.chunks
  (document_id, ordinal, scope_id, start_offset, end_offset, text_hash, terms)
select id, n, scope_id, 0, 1, gen_random_uuid(), (groundwell.bm25_weights(1, '{{1, 1, 1, 1}}',
  array[1, 10 + n % 2, 100 + n, case when title::integer >= 95 then 2 else 3 end],
  array[1 + random(), 1 + random(), 1 + random(), 1 + random()], '{{1, 1, 1, 1}}'))[1]
from groundwell.documents, generate_series(0, {CHUNKS_A_FILE - 1}) n;
insert into groundwell.chunk_texts (document_id, ordinal, start_line, end_line, context, content)
select document_id, ordinal, 1, 1, '', 'x' from groundwell.chunks;
insert into groundwell.vectors (text_hash, scope_id, model_id, embedding)
select text_hash, scope_id, m.id, e
from groundwell.chunks, groundwell.models m, lateral (
  select l2_normalize(array_agg(sin(document_id * i * i) + 2 * random() - 1)::halfvec) as e
  from generate_series(1, {DIMENSIONS}) i) made;
{POST_CHUNKS}
select groundwell.quantise_vectors(s.id, m.id, null) from groundwell.scopes s, groundwell.models m;
analyze;
"""
EVERYWHERE, SECRET, HALF, RARE, UNKNOWN = 1, 2, 10, 107, 999


@pytest.fixture(scope="module")
def filled(databases):
    with databases.migrated() as database:
        database.execute(FILL)
        yield database


@pytest.fixture
def large(filled):
    hnsw.drop(filled.connection, "code", project(filled))
    return filled


@pytest.fixture
def with_hnsw(filled):
    """A build takes seconds, so consecutive tests share one."""
    hnsw.build(filled.connection, "code", project(filled))
    return filled


@pytest.fixture
def sparse_graphs(large, monkeypatch):
    """Builds quickly, for tests that do not search the graph."""
    sparse = re.sub(r"with \(.*\)", "with (m = 2, ef_construction = 4)", hnsw._CREATE)
    monkeypatch.setattr(hnsw, "_CREATE", sparse)
    yield
    hnsw.drop(large.connection, "code", project(large))


def project(database):
    return database.value("select id::text from projects")


def check_nearest(database, share, near_file):
    asked = database.value(
        """select embedding::text from groundwell.vectors join groundwell.chunks using (text_hash)
        join groundwell.documents d on d.id = document_id where title = %s and ordinal = 0""",
        [str(near_file)],
    )
    right = database.column(
        """select groundwell.chunk_id(watch_id, source_key, ordinal)
        from groundwell.vectors join groundwell.chunks using (text_hash)
        join groundwell.documents d on d.id = document_id
        where title::integer < %s order by embedding <#> %s limit 10""",
        [share, asked],
    )
    found = database.as_user("00000000-0000-4000-8000-000000000001", share=share).column(
        "select id from match_code_chunks(%s, -1, 10, %s)", [asked, project(database)]
    )
    assert found == right


@pytest.mark.parametrize("scope", ["large", "with_hnsw"])
def test_every_reader_gets_the_nearest_chunks_that_they_can_see(request, scope):
    large = request.getfixturevalue(scope)
    for share in SHARES.values():
        for near_file in (0, 50, 99):
            check_nearest(large, share, near_file)


def test_with_hnsw_only_the_nearest_rows_are_checked_and_a_changed_one_is_withheld(with_hnsw):
    large = with_hnsw
    asked = large.value(
        """select embedding::text from groundwell.vectors join groundwell.chunks using (text_hash)
        join groundwell.documents d on d.id = document_id where title = '7' and ordinal = 0"""
    )

    def nearest_paths():
        query = "select path from match_code_chunks(%s, -1, 10, %s)"
        return large.column(query, [asked, project(large)])

    with large.connection.transaction(force_rollback=True):
        large.execute("set local enable_seqscan = off")
        before = large.rows_read("project_files")
        assert nearest_paths() == ["7"] * 10
        assert large.rows_read("project_files") - before < FILES / 2
        assert large.value("show hnsw.max_scan_tuples") == "20000"
        large.execute("update project_files set content = 'new' where path = '7'")
        assert len(paths := nearest_paths()) == 10
        assert "7" not in paths


def test_search_reads_the_indexes_and_not_every_chunk(with_hnsw):
    large = with_hnsw
    name = large.value("select indexname::text from pg_indexes where indexdef like '%USING hnsw%'")
    with large.connection.transaction():
        large.execute(
            "select from match_hybrid('code', %s, 'word', %s)",
            [project(large), json.dumps([1] * DIMENSIONS)],
        )
        for index in (name, "postings_pkey"):
            scans = "select pg_stat_get_xact_numscans(%s::regclass)"
            assert large.value(scans, [f"groundwell.{index}"]) > 0


def test_binary_codes_find_the_nearest_among_vectors_with_a_large_mean(large):
    with large.connection.transaction(force_rollback=True):
        large.execute(
            f"""update groundwell.vectors
            set embedding = l2_normalize(embedding + array_fill(0.3, '{{{DIMENSIONS}}}')::halfvec);
            delete from groundwell.centres;
            select groundwell.quantise_vectors(s.id, m.id, null)
            from groundwell.scopes s, groundwell.models m where m.dimensions = {DIMENSIONS}"""
        )
        found, asked = large.rows(
            """select count(*) filter (where c.text_hash = v.text_hash), count(distinct v.text_hash)
              as asked
            from (table groundwell.vectors order by text_hash limit 20) v, groundwell.chunks_near(
              v.scope_id,
              groundwell.ask('code', null, v.embedding::vector, null, null, 1, 1, 'nearest'), 1
            ) near
            join groundwell.chunks c using (document_id, ordinal)"""
        )[0].values()
    assert found == asked == 20


@pytest.mark.parametrize(
    "terms",
    [
        {RARE: 5},
        {EVERYWHERE: 1},
        {RARE: 5, HALF: 1, EVERYWHERE: 0.1},
        {SECRET: 3, EVERYWHERE: 0.1},
        # No chunk has both, and either can rank first.
        {HALF: 1, HALF + 1: 1},
        # Some of the best chunks are found only by two terms together.
        {**dict.fromkeys(range(100, 125), 2), HALF: 3, 3: 4},
        {UNKNOWN: 9, HALF: 1, EVERYWHERE: 0.01},
        {UNKNOWN: 9},
    ],
    ids=str,
)
def test_posting_lists_give_the_page_of_a_full_scan(large, terms):
    (scores,) = large.rows(
        """with asked (query) as (
          select (
            array_agg((key, 'counted', null, 0, false, 100, 100, value::float8, 0)
              ::groundwell.query_word),
            array_agg((ordinality, 'stem', 1, array[key::integer], '{}',
              '{' || key || ':1}/1000000000', null, null)::groundwell.alternative),
            '{}', '', 0, false, false)::groundwell.query
          from json_each_text(%s) with ordinality)
        select
          array(select score from unnest((groundwell.keyword_candidates(
            array(select id from groundwell.scopes), query, 200, 200)).chunks)) as posted,
          array(select score from unnest((groundwell.keyword_scan(
            array(select id from groundwell.documents), query, 200)).chunks[:200])) as scanned
        from asked""",
        [json.dumps(terms)],
    )
    assert scores["posted"] == scores["scanned"]
    assert bool(scores["posted"]) == (terms != {UNKNOWN: 9})


def test_a_vector_search_does_not_scan_the_chunks_that_await_posting(large):
    with large.connection.transaction(force_rollback=True):
        large.execute("update groundwell.scopes set posted_through = 0")
        before = large.rows_read("groundwell.chunks")
        found = large.column(
            "select id from match_code_chunks(%s, -1, 10, %s)",
            [json.dumps([1] * DIMENSIONS), project(large)],
        )
        assert len(found) == 10
        assert large.rows_read("groundwell.chunks") - before < FILES * CHUNKS_A_FILE / 10


def test_binary_codes_are_stored_so_that_a_scan_need_not_copy_them(large):
    sizes = "select distinct pg_column_size(bits) - octet_length(bits) from groundwell.signs"
    assert large.column(sizes) == [8]


@pytest.mark.usefixtures("sparse_graphs")
def test_hnsw_follows_a_model_switch_and_doctor_says_when(large, monkeypatch):
    def advice():
        return [finding.fix for finding in scopes.check_large_scopes(large.connection)]

    def build():
        return hnsw.build(large.connection, "code", project(large))

    assert advice() == [None]
    monkeypatch.setattr(scopes, "SUGGESTED_CHUNKS", 10_000)
    assert advice() == [f"Run `groundwell db hnsw --project {project(large)}`."]
    assert len(build().built) == 1
    assert (build(), advice()) == (([], []), [None])

    large.execute("select groundwell.set_model('code', 'openai:next@16')")
    assert advice() != [None]
    (for_next,) = build().built
    large.execute(f"select groundwell.set_model('code', 'openai:m@{DIMENSIONS}')")
    assert build() == ([], [for_next])


@pytest.mark.usefixtures("sparse_graphs")
def test_a_build_blocks_no_worker_and_an_interrupted_one_is_redone(large):
    worker, builder, scope = large.connect(), large.connect(), project(large)
    write = "update groundwell.signs set bits = bits where ctid = '(0,1)'"
    with ThreadPoolExecutor() as threads, worker.transaction(force_rollback=True):
        worker.execute(write)
        build = threads.submit(hnsw.build, builder, "code", scope)
        # Wait for the worker to be the blocker. Autovacuum can block the build earlier, before it
        # has created the index that an interruption leaves behind.
        blockers = "select unnest(pg_blocking_pids(%s)) from pg_sleep(0.01)"
        while worker.info.backend_pid not in large.column(blockers, [builder.info.backend_pid]):
            assert not build.done()
        large.execute(write.replace("0,1", "0,2"))
        with pytest.raises(ConflictError):
            hnsw.build(large.connection, "code", scope)
        builder.cancel_safe()
        assert "could not be changed" in str(build.exception())
    check_nearest(large, 100, 0)
    changes = hnsw.build(large.connection, "code", scope)
    assert changes.built == changes.dropped != []


def test_a_scope_without_vectors_is_refused(large):
    with pytest.raises(NotFoundError, match="no vectors"):
        hnsw.build(large.connection, "knowledge", "nothing")
