"""Keywords, filters and the search RPCs."""

import json
import random

import psycopg
import pytest

from tests.support.index import POST_CHUNKS
from tests.support.providers import bag_of_words

STEMS = "select form from groundwell.token_forms(string_to_array(%s, ' ')) where role <> 'variant'"


def terms(database, text):
    return set(database.column(STEMS, [text]))


def add_files(database, files):
    project = database.value("insert into projects (name) values ('p') returning id::text")
    database.connection.cursor().executemany(
        "insert into project_files (project_id, path, content) values (%s, %s, %s)",
        [(project, path, text) for path, text in files.items()],
    )
    return project


def test_text_and_query_meet_in_the_same_terms(database):
    for text, query in [
        ("the retainer renews in March", "retainers renewal"),
        ("getUserName()", "user name"),
        ("user_name", "userName"),
        ("parseHTTPResponse", "http response"),
        ("src/app.py", "app"),
        ("来月の広告予算を増やします", "予算"),
        ("다음 달 예산을 늘립니다", "예산"),
        ("Café résumé", "cafe RESUME"),
        ("Бюджет", "бюджет"),
        ("ｆｕｌｌ ﬁle", "full file"),
    ]:
        assert terms(database, query), query
        assert terms(database, query) <= terms(database, text), query
    assert not terms(database, "予算") & terms(database, "広告")
    assert terms(database, "!?  \n") == set()


def test_the_shortcuts_in_tokenising_lose_and_add_no_term(database):
    chance = random.Random(0)
    pieces = [*"abX127-+#.,'’/:@&_()[]=\"", "net", "api", "v2", "500", "é", "予算"]
    tokens = ["".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in range(3000)]
    wrong = database.column(
        """with weighed as (
          select unnest(%(tokens)s::text[]) as token,
            unnest((groundwell.weigh_texts(%(tokens)s, 9)).weights) as weights),
        stored as (select token, term from weighed, groundwell.unpack(weights)),
        due as (
          select token, groundwell.term_of(form) from groundwell.token_forms(%(tokens)s)),
        exact as (
          select token, unnest(groundwell.exact_forms(groundwell.fold_text(token))) from weighed
          except select token, word from groundwell.token_words(%(tokens)s))
        select token from ((table stored except table due) union (table due except table stored)) t
        union select token from exact""",
        {"tokens": tokens},
    )
    assert wrong == []


def test_any_word_finds_a_text_and_fuller_matches_rank_higher(memos):
    for body in ("The retainer is paid.", "the retainer renews in March", "Lunch is at noon."):
        memos.add(body)
    memos.add("来月の広告予算を増やします")
    assert memos.texts("the retainer renewal paperwork") == [
        "the retainer renews in March",
        "The retainer is paid.",
    ]
    assert memos.texts("予算") == ["来月の広告予算を増やします"]
    assert memos.texts("at") == ["Lunch is at noon."]
    assert memos.texts("'); drop table projects; -- & | ! \\ {1:1}") == []


def test_a_small_project_beside_a_large_one_gets_a_full_page_of_its_own(api, openai):
    api.set_model("openai:text-embedding-3-small@8")
    small = add_files(api.database, {f"s{n}.txt": f"same sentence {n}" for n in range(30)})
    large = add_files(api.database, {"large.txt": "same sentence"})
    api.wait_until_idle()
    # Chunks written straight into the index, since only their number matters here.
    api.database.execute(
        f"""with big as (
             update groundwell.documents set chunk_count = 20000 where title = 'large.txt'
             returning id, scope_id),
           texts as (
             insert into groundwell.chunk_texts
             select id, n, n, n, null, null, null, null, '', 'same sentence'
             from big, generate_series(1, 19999) n),
           vectors as (
             insert into groundwell.vectors (text_hash, scope_id, model_id, embedding)
             select md5(n::text)::uuid, scope_id, model_id, e
             from big, groundwell.collections, generate_series(1, 19999) n, l2_normalize(
               array[sin(n), sin(2*n), sin(3*n), sin(5*n), cos(n), cos(7*n), 1, 1]::halfvec) e
             where name = 'code')
           insert into groundwell.chunks
             (document_id, ordinal, scope_id, start_offset, end_offset, text_hash, terms)
           select id, n, scope_id, 0, 13, md5(n::text)::uuid, t
           from big, generate_series(1, 19999) n,
             unnest((groundwell.weigh_texts(array['same sentence'], 9)).weights) t;
           {POST_CHUNKS}
           select groundwell.quantise_vectors(s.id, m.id, null)
           from groundwell.scopes s, groundwell.models m"""
    )
    for project, initial in ((small, "s"), (large, "l")):
        for mode in ("hybrid", "keyword", "vector"):
            asked = {"projectId": project, "query": "same sentence", "mode": mode}
            hits = api.post("assemble-context/search", asked).json()["hits"]
            assert [hit["path"][0] for hit in hits] == [initial] * 10
        near = [json.dumps(bag_of_words("same sentence", 8)), project]
        paths = api.database.column("select path from match_code_chunks(%s, -1, 10, %s)", near)
        assert [path[0] for path in paths] == [initial] * 10


def test_path_globs(database):
    for glob, matching, others in [
        ("*.py", ["a.py", "src/deep/a.py"], ["a.pyc", "apy"]),
        ("src/*.py", ["src/a.py"], ["src/deep/a.py", "lib/src/a.py"]),
        ("src/**/*.{ts,tsx}", ["src/a.ts", "src/b/c/d.tsx"], ["src/a.js", "a.ts"]),
        ("./src/auth/", ["src/auth/a.py"], ["src/authors.py"]),
        ("tests", ["tests/a.py", "pkg/tests/b.py"], ["contests/a.py"]),
        ("app/[id]/page?.tsx", ["app/[id]/page1.tsx"], ["app/i/page1.tsx"]),
        ("{src/**/*.ts,lib/{a,b}/*.ts}", ["src/x/y.ts", "lib/b/z.ts"], ["lib/c/z.ts", "y.ts"]),
        ("!*.md", ["src/a.py"], ["README.md", "docs/a.md"]),
        ("!tests", ["contests/a.py"], ["pkg/tests/b.py"]),
        ("a(b+{c\\", ["a(b+{c\\"], ["ab"]),
    ]:
        found = database.column(
            "select p from unnest(%s::text[]) p where p ~ groundwell.glob_pattern(%s)",
            [matching + others, glob],
        )
        assert found == matching, glob


def test_filters_narrow_by_type_and_date_and_a_date_includes_its_whole_day(memos):
    memos.add("lighthouse keepers", "march", kind="note", written_on="2026-03-31")
    memos.add("a lighthouse budget", "april", kind="call", written_on="2026-04-01")
    memos.add("the lighthouse again", "undated", kind="memo", written_on="infinity")
    for filters, paths in [
        ({"sourceType": "note"}, ["march"]),
        ({"sourceType": ["note", "call"]}, ["april", "march"]),
        ({"dateTo": "2026-03-31"}, ["march"]),
        ({"dateFrom": "2026-03-31T12:00:00Z"}, ["april"]),
        ({"path": "un*"}, ["undated"]),
    ]:
        assert sorted(h["path"] for h in memos.search("lighthouse", **filters)["hits"]) == paths


def test_the_rpcs_refuse_what_they_cannot_answer_truly(database):
    database.execute("select groundwell.set_model('code', 'openai:m@3')")
    for call, cause in [
        ("""match_hybrid('code', '1', 'q', p_filters => '{"lang": "go"}')""", "no filter 'lang'"),
        ("""match_hybrid('code', '1', 'q', p_filters => '{"date_to": "x"}')""", "Filter date_to"),
        ("match_hybrid('cod', '1', 'q')", "no collection 'cod'"),
        ("match_hybrid('code', '1', null)", "nothing to search for"),
        ("match_hybrid('code', '1', repeat('q', 20001))", "limit of 20000"),
        ("match_hybrid('code', '1', 'q', p_limit => 201)", "1 to 200"),
        ("match_hybrid('code', '1', 'q', '[1,2,3]', p_model => 'openai:n@3')", "openai:n@3"),
        ("match_code_chunks('[1,2]', 0.5, 5, '1')", "has 2 dimensions, but the index has 3"),
        ("match_code_chunks('[0,0,0]', 0.5, 5, '1')", "all zeros"),
    ]:
        with pytest.raises(psycopg.Error, match=cause) as refusal:
            database.as_anon().execute(f"select * from {call}")
        assert refusal.value.sqlstate == "PT400"


def test_the_original_call_honours_its_threshold_and_orders_by_similarity(api, openai):
    project = add_files(api.database, {"a": "red green", "b": "red blue pink", "c": "black"})
    api.wait_until_idle()
    arguments = {"match_threshold": 0.2, "match_count": 5, "p_project_id": project}
    rows = api.rpc(
        "match_code_chunks", arguments | {"query_embedding": bag_of_words("red green", 1536)}
    ).json()
    assert [row["chunk_content"] for row in rows] == ["red green", "red blue pink"]
    assert 1 >= rows[0]["similarity"] > rows[1]["similarity"] > 0.2
