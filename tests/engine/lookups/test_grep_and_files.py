import random
import re

import pytest

from groundwell.engine.lookups.patterns import translate
from groundwell.errors import InvalidRequestError
from groundwell.tokens import estimate_tokens
from tests.support.projects import Project

WORDS = ["cart", "Cart", "total()", "a.b", "été", "ÉTÉ", "x_1", "42", "[0]", "$5", "\\d", "予算"]
CHANCE = random.Random(3)


def some_lines(count, words, line_end="\n"):
    lengths = (CHANCE.randint(0, words) for _ in range(count))
    return "".join(" ".join(CHANCE.choices(WORDS, k=length)) + line_end for length in lengths)


FILES = {
    "src/lf.txt": some_lines(60, 30),
    "src/crlf.css": some_lines(80, 6, "\r\n"),
    "src/cr.css": "\ufeff" + some_lines(40, 6, "\r") + "cart",
    "src/long.csv": "first\n" + "".join(f"w{n:04} " for n in range(1500)) + "\nlast\n",
    "src/many.py": "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(200)),
    "src/empty.py": "",
    "lib/src/deep/a.py": "A = '\x1b[2J'\n",
    "README.md": "# Shop\n",
}


@pytest.fixture(scope="module")
def project(shared_api):
    return Project(shared_api, FILES)


def places(reply):
    return sorted((match["path"], match["line"]) for match in reply["matches"])


def by_python(expression, flags=0):
    return sorted(
        (path, number)
        for path, text in FILES.items()
        for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1)
        if re.search(expression, line, flags)
    )


class TestGrep:
    @pytest.mark.parametrize("text", ["a.b [0]", "\\d $5", "total() ", "été", " ", "%", "(?i)"])
    @pytest.mark.parametrize("ignore_case", [False, True])
    def test_a_literal_is_text(self, project, text, ignore_case):
        reply = project.ask("grep", pattern=text, ignoreCase=ignore_case, budget=100_000)
        assert places(reply) == by_python(re.escape(text), re.IGNORECASE * ignore_case)

    @pytest.mark.parametrize(
        "pattern",
        [
            *("^cart", r"cart$", "^$", r"\bx_\d\b", r"\Bart", "carts? (42|été)", r"42\s+\w{3} "),
            *("(?i)été cart", r"[^a-z ]{2}\]", r"a\.b|予算 42", r"(?P<n>42 ){2,}", r"\x24\x35"),
            *(r"\$5 cx*art", r"[\x24]5"),
        ],
    )
    def test_a_regular_expression_matches_as_in_other_engines(self, project, pattern):
        found = places(project.ask("grep", pattern=pattern, regex=True, budget=100_000))
        assert found == by_python(pattern) != []

    def test_a_match_may_cross_chunks_and_a_long_line_is_cut_around_it(self, project):
        chunk_ends = project.api.database.rows(
            """select end_offset from groundwell.chunks c join groundwell.documents d
               on d.id = c.document_id where d.title = 'src/long.csv' order by ordinal"""
        )
        end = chunk_ends[1]["end_offset"]
        text = FILES["src/long.csv"][end - 8 : end + 8]
        [match] = project.ask("grep", pattern=text)["matches"]
        assert (match["line"], text in match["text"], len(match["text"])) == (2, True, 202)

    @pytest.mark.parametrize(
        "fields", [{"pattern": "\n\n\ndef f"}, {"pattern": r"\d\n\n\ndef", "regex": True}]
    )
    def test_a_pattern_that_spells_out_line_breaks_spans_lines(self, project, fields):
        reply = project.ask("grep", **fields, budget=100_000)
        assert places(reply) == [("src/many.py", line) for line in range(2, 795, 4)]

    def test_context_is_marked_and_never_repeated(self, project):
        reply = project.ask("grep", pattern=r"f199|return 19[89]", regex=True, context=2)
        assert reply["text"].splitlines() == [
            *("3 lines in 1 file.", "src/many.py", "792-", "793-def f198():", "794:    return 198"),
            *("795-", "796-", "797:def f199():", "798:    return 199", "799-", "800-"),
        ]

    def test_following_the_offsets_gives_every_line_once_within_the_budget(self, project):
        found = []
        while (reply := project.ask("grep", pattern="42", offset=len(found), budget=900))[
            "omitted"
        ]:
            found += places(reply)
            assert estimate_tokens(reply["text"]) <= 900
            assert f"go on with offset {len(found)}" in reply["text"]
        assert found
        assert sorted(found + places(reply)) == by_python("42")

    def test_a_path_narrows_it_and_control_characters_are_escaped(self, project):
        text = project.ask("grep", pattern="A", path="lib/")["text"]
        assert text == "1 line in 1 file.\nlib/src/deep/a.py\n1:A = '\\x1b[2J'"

    def test_no_match_says_how_the_pattern_was_read(self, project):
        assert "7 files matches (read as literal text" in project.ask("grep", pattern="a|b")["text"]

    @pytest.mark.parametrize(
        ("pattern", "words"),
        [("total(", "parentheses"), ("[a", "brackets"), ("*a", "quantifier"), ("a\\", "escape")],
    )
    def test_a_bad_pattern_is_refused_even_with_no_file_to_search(self, project, pattern, words):
        error = project.refusal("grep", 400, pattern=pattern, regex=True, path="none/")
        assert (words in error["message"], "leave regex off" in error["hint"]) == (True, True)

    @pytest.mark.parametrize(
        ("pattern", "words"),
        [
            (r"(.*)(.*)\1\2x", "backreference"),
            ("(?=.*a)b", "look-around"),
            ("((a{50}){50}){50}", "over 1,000 parts"),
            (r"\p{Lu}", "not supported"),
        ],
    )
    def test_a_pattern_that_could_run_away_is_refused_before_it_runs(self, pattern, words):
        with pytest.raises(InvalidRequestError, match=words):
            translate(pattern, regex=True, ignore_case=False)

    def test_the_statement_timeout_ends_a_runaway_sent_straight_to_the_rpc(self, project):
        database = project.api.database
        call = "select groundwell_grep('code', %s, %s, '', 0, null, 0, 0, 10)"
        database.execute("set statement_timeout = 500")
        with pytest.raises(Exception, match="not matched within"):
            database.execute(call, [project.id, r"(.+)(.+)(.+)\3\2\1\1\2\3w"])
        database.execute("reset statement_timeout")


class TestFiles:
    def test_a_folder_is_listed_with_each_files_state(self, project):
        assert project.ask("files", path="./src/")["text"] == (
            "6 files below src/\n"
            "./: cr.css, crlf.css, empty.py (skipped), lf.txt, long.csv, many.py"
        )

    @pytest.mark.parametrize(
        ("path", "files"),
        [
            (None, sorted(FILES)),
            (".", sorted(FILES)),
            ("*.py", ["lib/src/deep/a.py", "src/empty.py", "src/many.py"]),
            ("deep", ["lib/src/deep/a.py"]),
            ("README.md", ["README.md"]),
            ("nowhere", []),
        ],
    )
    def test_a_path_is_a_folder_or_else_a_glob(self, project, path, files):
        assert project.ask("files", path=path)["files"] == files

    def test_over_the_budget_the_deepest_folders_are_counted(self, shared_api):
        files = {f"app/part_{n % 3}/module_{n}.txt": "x" for n in range(45)} | {"main.txt": "x"}
        reply = Project(shared_api, files).ask("files", budget=100)
        assert estimate_tokens(reply["text"]) <= 100
        assert "./: main.txt\napp/: part_1/ (15), part_2/ (15)\napp/part_0/: " in reply["text"]
        assert len(reply["files"]) + reply["omitted"] == reply["fileCount"] == 46
        assert f"Counted, not named: {reply['omitted']} files" in reply["text"]
