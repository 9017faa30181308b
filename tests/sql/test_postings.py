"""A commit writes only what changed, and upkeep keeps the posting lists equal to the chunks."""

import random

import pytest

from groundwell.admin.migrate import migrate
from tests.support.commits import index_all, optimize

LINES = [f"line {n} says word{n % 7}\n" for n in range(400)]
LISTS = """
select first_number, term, entries[bounds[at] + 1:bounds[at + 1]] as entries,
  bounds[at + 1] - bounds[at] as chunk_count, document_counts[at] as document_count
from groundwell.postings, unnest(terms) with ordinality t (term, at)
"""
POSTED = f"""
select count(*) from (
  select p.term, p.first_number + (entry >> 10) from ({LISTS}) p, unnest(p.entries) entry
) posted (term, number)
full join (select t.term, c.number from groundwell.chunks c, groundwell.unpack(c.terms) t) stored
  using (term, number)
where posted is null or stored is null
"""


@pytest.fixture
def book(database):
    database.execute(
        """create table books (id int primary key, shelf int, body text);
           select groundwell.watch('books', 'knowledge', 'shelf', 'body')"""
    )
    save(database, LINES)
    return database


def save(database, lines, number=1):
    database.execute(
        "insert into books values (%s, 1, %s) on conflict (id) do update set body = excluded.body",
        [number, "".join(lines)],
    )
    index_all(database)


def found(database, query):
    return database.column("select content from match_hybrid('knowledge', '1', %s)", [query])


def test_an_edit_writes_only_the_chunk_that_changed(book):
    versions = """select c.xmin::text || t.xmin::text from groundwell.chunks c
                  join groundwell.chunk_texts t using (document_id, ordinal) order by ordinal"""
    before = book.column(versions)
    save(book, [*LINES[:5], "line 5 says zebra\n", *LINES[6:]])
    changed = [n for n, version in enumerate(book.column(versions)) if version != before[n]]
    assert changed == [5]
    assert found(book, "zebra") == ["line 5 says zebra\n"]


def test_chunks_that_move_keep_their_postings_and_those_that_go_are_never_found(book):
    optimize(book)
    edited = ["a new opening\n", *LINES[:100], *LINES[:3]]
    save(book, edited)
    assert book.column("select content from groundwell.chunk_texts order by ordinal") == edited
    assert book.value("select last_number from groundwell.scopes") == len(LINES) + 4
    assert (found(book, "50"), found(book, "350")) == ([LINES[50]], [])
    assert book.rows("select document_count, chunk_count from groundwell.scopes") == [
        {"document_count": 1, "chunk_count": len(edited)}
    ]


def test_upkeep_merges_segments_and_drops_dead_entries(book):
    for number in range(2, 6):
        optimize(book)
        save(book, LINES, number)
    book.execute("delete from books where id in (1, 3)")
    index_all(book)
    optimize(book)
    assert book.value(POSTED) == 0
    assert book.value("select count(*) from groundwell.segments") <= 2


def test_skipping_common_terms_gives_the_chunks_that_a_scan_gives(book):
    chance = random.Random(0)
    words, zipf = [f"w{n}" for n in range(150)], [1 / (n + 1) for n in range(150)]
    # Two segments of unequal size, which are not merged.
    for number, count in ((2, 2000), (3, 500)):
        lines = [chance.choices(words, zipf, k=chance.randint(3, 30)) for _ in range(count)]
        save(book, [" ".join(line) + "\n" for line in lines], number)
        optimize(book)
    assert book.value("select count(*) from groundwell.segments") == 2
    for _ in range(60):
        query = " ".join(
            [*chance.sample(words[:5], 2), *chance.sample(words, chance.randint(0, 4))]
        )
        (scores,) = book.rows(
            """select array(select score from unnest(
                   (groundwell.keyword_candidates(scopes, s.query, 10, 10)).chunks)) as posted,
                 array(select score from unnest((groundwell.keyword_scan(
                   array(select id from groundwell.documents), s.query, 10)).chunks[:10]))
                   as scanned
               from (select array_agg(id) as scopes from groundwell.scopes) ids,
                 groundwell.retrieve('1',
                   groundwell.ask('knowledge', %s, null, null, null, 10, 10, 'ranking')) s""",
            [query],
        )
        assert scores["posted"] == scores["scanned"], query


def test_a_new_tokeniser_redoes_the_terms_while_search_answers_and_embeds_nothing(book):
    optimize(book)
    book.execute("select groundwell.set_model('knowledge', 'openai:m@2')")
    book.execute(
        """delete from groundwell.embedding_jobs;
           update groundwell.chunks set terms = '{}/1000000000' where ordinal = 9;
           update groundwell.collections set tokenizer_version = 0;
           update groundwell.applied_scripts set checksum = '' where name like 'routines/%'"""
    )
    migrate(book.url)
    assert (found(book, "50"), found(book, "9")) == ([LINES[50]], [])
    optimize(book)
    assert (found(book, "50"), found(book, "9")) == ([LINES[50]], [LINES[9]])
    assert book.value(POSTED) == 0
    assert book.value("select count(*) from groundwell.embedding_jobs") == 0


@pytest.mark.parametrize("lines_a_book", [1, 100])
def test_a_list_is_in_order_and_counts_its_chunks_and_documents(database, lines_a_book):
    database.execute(
        """create table books (id int primary key, body text);
           select groundwell.watch('books', content_column => 'body')"""
    )
    books = ["".join(LINES[at : at + lines_a_book]) for at in range(0, len(LINES), lines_a_book)]
    database.execute(
        "insert into books select n, b from unnest(%s::text[]) with ordinality t (b, n)", [books]
    )
    index_all(database)
    optimize(database)

    lists = database.rows(f"{LISTS} order by term")
    assert all(each["entries"] == sorted(each["entries"]) for each in lists)
    assert [(each["term"], each["chunk_count"], each["document_count"]) for each in lists] == [
        tuple(row.values())
        for row in database.rows(
            """select term, count(*) as chunks, count(distinct document_id) as documents
               from groundwell.chunks, groundwell.unpack(terms) group by term order by term"""
        )
    ]
