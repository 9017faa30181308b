import json
import math

import openpyxl
import pytest

from groundwell.api.search import Hit
from groundwell.cli.evaluation.metrics import score
from groundwell.cli.evaluation.questions import Expected, read_questions
from tests.support.documents import saved


def hit(row, start=0, end=10):
    return Hit.model_construct(source="public.t", source_id=row, path="", start=start, end=end)


def write_questions(folder, *questions):
    file = folder / "questions.jsonl"
    file.write_text("".join(json.dumps(question) + "\n" for question in questions))
    return file


def test_a_row_ranks_among_rows_where_it_first_appears():
    scores = score([Expected(row="b"), Expected(row="z")], [hit("a"), hit("a", 10, 20), hit("b")])
    assert scores == {
        "ndcg@10": pytest.approx((1 / math.log2(3)) / (1 + 1 / math.log2(3))),
        "recall@1": 0,
        "recall@5": 0.5,
        "recall@10": 0.5,
    }


def test_overlapping_hits_are_read_once_and_cut_at_the_budget():
    expected = [Expected(row="a", start=1900, end=2100)]
    scores = score(expected, [hit("a", 0, 1500), hit("a", 1000, 3000)])
    assert (scores["recall@2000c"], scores["recall@8000c"], scores["recall@1"]) == (0.5, 1, 0)


def test_one_hit_that_holds_every_span_is_perfect():
    expected = [Expected(row="a", start=0, end=2), Expected(row="a", start=5, end=7)]
    assert set(score(expected, [hit("a")]).values()) == {1}


def test_eval_scores_the_questions_and_explains_the_worst(shell, shop, tmp_path):
    router = shell.json("search route -p shop")["hits"][0]
    file = write_questions(
        tmp_path,
        {"query": "basketTotal", "expected": "web/basket.ts"},
        {"id": "by key", "query": "basketTotal", "expected": [router["sourceId"]]},
        {"query": "basketTotal", "expected": ["web/baskit.ts"]},
        {"query": "route", "expected": ["shop/router.py"], "language": "typescript"},
    )

    report = shell.json(f"eval {file} -p shop")

    assert report["scores"]["ndcg@10"] == report["scores"]["recall@1"] == 0.25
    assert [miss["id"] for miss in report["misses"]] == ["by key", "line 3", "line 4"]
    by_key, misspelt, filtered = (miss["why"] for miss in report["misses"])
    assert "shop/router.py is indexed, but has no word" in by_key
    assert "Did you mean web/basket.ts" in misspelt
    assert "filtered out" in filtered

    outcome = shell.attempt(f"eval {file} -p shop --misses 1 --fail-under 0.3")
    assert outcome.status == 1
    assert "4 questions" in outcome.out
    assert "by key: basketTotal" in outcome.out
    assert "line 3" not in outcome.out


def test_csv_lines_of_one_question_are_merged_and_may_name_their_scope(shell, shop, tmp_path):
    project = shell.json(f"index {shop}")["projectId"]
    file = tmp_path / "questions.csv"
    file.write_text(
        "\ufeffquery,expected,projectId\r\n"
        f'"classify, message",shop/router.py,{project}\r\n'
        f'"classify, message",shop/intent_engine.py,{project}\r\n,,\r\n'
    )
    (question,) = shell.json(f"eval {file}")["questions"]
    assert sorted(question["ranks"]) == [1, 2]


@pytest.mark.parametrize("separator", [";", ","])
def test_eval_scores_a_csv_as_a_spreadsheet_saves_it(shell, shop, tmp_path, separator):
    lines = ["query;expected", "basketTotal;web/basket.ts", "   ", "basketTotal;web/basket.ts"]
    lines += ["route;shop/router.py", "basket;web/absent.ts"]
    (file := tmp_path / "questions.csv").write_text("\r\n".join(lines).replace(";", separator))
    report = shell.json(f"eval {file} -p shop")
    assert [each["id"] for each in report["questions"]] == ["line 2", "line 5", "line 6"]
    assert report["scores"]["recall@10"] == pytest.approx(2 / 3, abs=0.001)
    assert "3 questions" in shell.run(f"eval {file} -p shop")


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on another sheet"])
    sheet = book.create_sheet("Questions")
    for row in rows:
        sheet.append(row)
    return saved(book)


ASKED = "größte Tür, S | M"
QUESTIONS = [{"query": ASKED, "expected": [15]}, {"query": "oak", "expected": ["Oak table"]}]
SAVED_FORMS = {
    "semicolons.csv": f"query;expected\n{ASKED};15\noak;Oak table\n".encode(),
    "blank-line.csv": f'query,expected\n"{ASKED}",15\n   \noak,Oak table\n'.encode(),
    "windows.csv": f"sep=;\r\nQuery;Expected;\r\n{ASKED};15;\r\noak;Oak table;".encode("cp1252"),
    "unicode.txt": f"Tests\r\r\tquery\texpected\r1\t{ASKED}\t15\r2\toak\tOak table".encode(
        "utf-16"
    ),
    "array.json": json.dumps(QUESTIONS, indent=2).encode(),
    "sheet.xlsx": workbook(["Tests"], ["query", "expected"], [ASKED, 15], [], ["oak", "Oak table"]),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_questions_are_read_as_other_programs_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_FORMS[name])
    found = [(each.query, each.expected[0].row) for each in read_questions(tmp_path / name)]
    assert found == [(ASKED, "15"), ("oak", "Oak table")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.jsonl", "", "holds no question"),
        ("q.jsonl", '\n{"query": ', "Line 2 is not JSON"),
        ("q.jsonl", '{"query": "a", "expected": []}', "Line 1: expected is not valid"),
        ("q.jsonl", '{"query": "a", "expected": [{"row": "1", "end": 4}]}', "a span needs"),
        ("q.jsonl", '{"query": "a", "expected": 1, "limt": 3}', "line 1: limt is not valid"),
        ("q.csv", "question,answer\na,1", "No row names the columns query and expected"),
        ("q.csv", "query,expected\n,1", "Line 2: query is not valid"),
        ("q.csv", "query,expected,Query\na,1,b", "Two columns are named query"),
        ("q.json", '[{"query": "a", "expected": 1},\n"b"]', "Item 2 is not a JSON object"),
        ("q.csv", "query,expected\na,b,1", "Line 2 has more values"),
        ("q.csv", 'query,expected\na,"1\nb,2\n', "Line 2 is not valid CSV"),
    ],
)
def test_a_faulty_file_is_refused_by_its_line(shell, shop, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in shell.error(f"eval {tmp_path / name} -p shop")["message"]
