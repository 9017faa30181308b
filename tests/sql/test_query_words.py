"""Exact things, other languages, unfinished words and typos. The rows are fictional."""

import json

import pytest

from tests.support.commits import index_all, optimize

USER = "00000000-0000-4000-8000-000000000001"
ENGLISH = {
    "cpp": "Our embedded team prefers C++ for drivers.",
    "csharp": "Our desktop team prefers C# for forms.",
    "plain c": "Option C beats option B, says C.",
    "dotnet": "The intranet needs a newer .NET runtime.",
    "net": "Net weight and net price fell.",
    "phrase": "The sign says open all night, in letters that are taller than the door below it.",
    "scattered": "All night the open bar stays open.",
    "version": "Firmware 3.10.2 is out.",
    "other version": "Firmware 2.10.3 is old.",
    "part": "Fit valve QZ-7720-C next.",
    "other part": "Fit valve QZ-7721-C to 7720 pumps.",
    "amount": "The grant is $48,250.00 in all.",
    "other amount": "We sent 250 cards to 48 towns.",
    "address": "Ask sam.lee@example.org about rent.",
    "other address": "Sam saw Lee near example.org towers.",
    "acronym": "The IT rota is full until June.",
    "pronoun": "The kitchen rota is long. It is the rota that it needs.",
    "arabic digits": "الغرفة ٤٠٧ محجوزة",
    "russian": "Новые договоры подписаны вчера.",
    "hindi": "बच्चे विद्यालय जाते हैं",
    "accents": "Send a résumé to the café.",
    "warranty": "The warranty expires in spring.",
    "hidden": "The warrenty spelling is confidential, like zanzibar.",
}
GERMAN = {"german": "Frau Köhler prüfte die Lieferungen in der Schloßstraße."}
SPANISH = {"spanish": "Las reuniones de la compañía terminaron."}


def add_table(database, name, language, rows):
    database.execute(
        f"""create table {name} (id text primary key, team int default 1, body text);
            alter table {name} enable row level security;
            create policy shown on {name} using (id <> 'hidden');
            grant select on {name} to authenticated;
            select groundwell.watch(
              '{name}', 'knowledge', 'team', 'body', language => '{language}')"""
    )
    database.execute(
        f"insert into {name} (id, body) select * from json_each_text(%s)", [json.dumps(rows)]
    )
    index_all(database)


@pytest.fixture(scope="module", params=["scanned", "posted"])
def user(databases, request):
    with databases.migrated() as database:
        add_table(database, "notes", "english", ENGLISH)
        add_table(database, "notizen", "german", GERMAN)
        add_table(database, "notas", "spanish", SPANISH)
        if request.param == "posted":
            database.execute("select groundwell.post_new_chunks(s) from groundwell.scopes s")
        yield database.as_user(USER)


def ranked(user, query, **filters):
    return user.execute(
        "select source_id, score from match_hybrid('knowledge', '1', %s, p_filters => %s)",
        [query, json.dumps(filters)],
    ).fetchall()


def first(user, query, **filters):
    hits = ranked(user, query, **filters)
    assert len(hits) < 2 or hits[0][1] > hits[1][1], hits
    return hits[0][0] if hits else None


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("C++", "cpp"),
        ("c#", "csharp"),
        (".NET", "dotnet"),
        ('"open all night"', "phrase"),
        ("“open all night” sign", "phrase"),
        ('"night weight"', "net"),
        ("3.10.2", "version"),
        ("firmware 3.10", "version"),
        ("QZ-7720-C", "part"),
        ("qz7720", "part"),
        ("48250", "amount"),
        ("$48,250", "amount"),
        ("sam.lee@example.org", "address"),
        ("IT rota", "acronym"),
        ("407", "arabic digits"),
        ("договор", "russian"),
        ("विद्यालय", "hindi"),
        ("resume cafe", "accents"),
        ("Koehler", "german"),
        ("Schlossstrasse", "german"),
        ("Lieferung", "german"),
        ("reunión", "spanish"),
        ("compania", "spanish"),
    ],
)
def test_the_exact_thing_ranks_first_with_no_tie(user, query, row):
    assert first(user, query) == row


@pytest.mark.parametrize("typo", ["waranty", "warrnaty", "warrantty", "warronty"])
def test_a_word_that_matches_nothing_finds_its_near_spelling(user, typo):
    assert first(user, typo) == "warranty"


def test_a_word_of_a_hidden_row_behaves_like_an_unknown_word(user):
    assert first(user, "warrenty") == "warranty"
    assert ranked(user, "zanzibor") == ranked(user, "zanz", prefix=True) == []


@pytest.mark.parametrize(
    ("typed", "row"),
    [
        ("expir", "warranty"),
        ("kitchen ro", "pronoun"),
        ("QZ-7721", "other part"),
        ("köh", "german"),
    ],
)
def test_prefix_completes_the_last_word(user, typed, row):
    assert first(user, typed, prefix=True) == row


def test_a_word_is_completed_only_on_request_and_only_while_it_is_being_typed(user):
    assert ranked(user, "kitc") == ranked(user, "kitc ", prefix=True) == []


def test_a_new_language_stems_the_stored_rows_again(database):
    add_table(database, "notizen", "english", GERMAN)
    assert first(database, "Lieferung", typos=False) is None
    database.execute(
        "select groundwell.watch('notizen', 'knowledge', 'team', 'body', language => 'german')"
    )
    index_all(database)
    optimize(database)
    assert first(database, "Lieferung") == "german"


def test_pruning_forgets_the_words_of_deleted_rows(database):
    add_table(database, "notes", "english", {"a": "zanzibar", "b": "harbour"})
    database.execute("delete from notes where id = 'a'")
    index_all(database)
    database.execute("select groundwell.prune_scope(id) from groundwell.scopes")
    assert database.column("select word from groundwell.words") == ["harbour"]
