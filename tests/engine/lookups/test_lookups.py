import asyncio
import random
import re

import mcp
import pytest

from groundwell.cli.mcp.server import Server
from groundwell.cli.mcp.target import Target
from groundwell.tokens import estimate_tokens
from tests.support.projects import Project
from tests.support.providers import FakeOpenAI

AWKWARD = {
    "crlf.py": "".join(f"def f{n}():\r\n    return '😀{n}'\r\n\r\n" for n in range(300)),
    "cr.py": "\ufeff" + "".join(f"value_{n} = {n}\r" for n in range(400)),
    "long.txt": "first\n" + "予算 word " * 1500 + "\n\n\x0cpage\u2028break\nno final line end",
}
LONG_FILE = "".join(
    f"class Part{n}:\n" + "".join(f"    def step{m}(self):\n        log({m})\n" for m in range(12))
    for n in range(400)
)


def lines_of(text):
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def ask_memos(memos, route, client, status=200, **fields):
    body = {"contractId": client, "waitMs": 20_000, **fields}
    reply = memos.api.post(f"assemble-context/{route}", body)
    assert reply.status_code == status, reply.text
    return reply.json()


@pytest.fixture(scope="module")
def awkward(shared_api):
    return Project(shared_api, AWKWARD)


@pytest.fixture(scope="module")
def long(shared_api):
    return Project(shared_api, {"big/parts.py": LONG_FILE, "small/one.py": "log('once')\n"})


class TestSource:
    @pytest.mark.parametrize("path", AWKWARD)
    def test_any_range_is_exactly_those_lines(self, awkward, path):
        text, rows = AWKWARD[path], lines_of(AWKWARD[path])
        assert awkward.ask("source", path=path)["text"] == text
        chance = random.Random(1)
        for _ in range(8):
            first = chance.randint(1, len(rows))
            last = chance.randint(first, len(rows) + 2)
            reply = awkward.ask("source", path=path, startLine=first, endLine=last)
            assert reply["text"] == "".join(rows[first - 1 : last])
            assert reply["start"] == len("".join(rows[: first - 1]))
            assert (reply["startLine"], reply["endLine"]) == (first, min(last, len(rows)))
            assert (reply["totalLines"], reply["nextLine"]) == (len(rows), None)

    @pytest.mark.parametrize("path", AWKWARD)
    def test_following_a_budgets_cuts_gives_the_whole_text(self, awkward, path):
        pieces, start = [], 0
        while start is not None:
            reply = awkward.ask("source", path=path, start=start, budget=700)
            assert estimate_tokens(reply["text"]) <= 700
            pieces.append(reply["text"])
            start = reply["nextStart"]
        assert len(pieces) > 2
        assert "".join(pieces) == AWKWARD[path]

    def test_a_budget_cuts_between_lines_and_says_where_to_go_on(self, awkward):
        reply = awkward.ask("source", path="crlf.py", startLine=10, budget=50)
        assert reply["text"] == "".join(lines_of(AWKWARD["crlf.py"])[9 : reply["endLine"]])
        assert reply["nextLine"] == reply["endLine"] + 1

    @pytest.mark.parametrize("name", ["shop.cart.Cart.total", "Cart.total", "Cart::total()"])
    def test_a_name_reads_its_definition_with_its_decorators(self, shop, shop_files, name):
        reply = shop.ask("source", qualifiedName=name)
        assert reply["text"] == "".join(lines_of(shop_files["shop/cart.py"])[16:20])
        assert (reply["path"], reply["qualifiedName"]) == ("shop/cart.py", "shop.cart.Cart.total")

    def test_an_ambiguous_name_lists_the_candidates_and_a_path_settles_it(self, shop):
        error = shop.refusal("source", 409, qualifiedName="total")
        assert "shop.cart.Cart.total (shop/cart.py:17)" in error["hint"]
        assert "shop.orders.Order.total (shop/orders.py:2)" in error["hint"]
        assert shop.ask("source", qualifiedName="total", path="shop/orders.py")["startLine"] == 2

    def test_a_suffix_is_of_whole_names_and_a_miss_suggests_near_ones(self, shop):
        error = shop.refusal("source", 404, qualifiedName="art.total")
        assert "shop.cart.Cart.total" in error["hint"]

    def test_a_top_level_variable_is_read_to_the_end_of_its_value(self, shared_api):
        files = {
            "site/settings.py": "DEBUG = True\nAPPS = [\n    'shop',\n]\nAPPS = []\n",
            "site/limits.ts": "export const DEBUG = false\n",
        }
        project = Project(shared_api, files)
        reply = project.ask("source", qualifiedName="APPS")
        assert reply["text"] == "APPS = [\n    'shop',\n]\n"
        assert reply["qualifiedName"] == "site.settings.APPS"
        assert project.ask("source", qualifiedName="settings.DEBUG")["text"] == "DEBUG = True\n"
        assert "site.limits.DEBUG" in project.refusal("source", 409, qualifiedName="DEBUG")["hint"]

    def test_a_function_beats_the_module_that_is_named_for_it(self, shared_api):
        project = Project(shared_api, {"slug.ts": "// Slugs\n\nexport function slug() {}\n"})
        assert project.ask("source", qualifiedName="slug")["text"] == "export function slug() {}\n"

    @pytest.mark.parametrize("path", ["shop/crat.py", "cart.py", "Shop/Cart.py", "/a/shop/cart.py"])
    def test_an_unknown_path_suggests_near_ones(self, shop, path):
        assert shop.refusal("source", 404, path=path)["hint"].startswith(
            "Did you mean shop/cart.py"
        )

    @pytest.mark.parametrize("path", ["./shop/cart.py", "/shop/cart.py", "shop\\cart.py"])
    def test_a_path_may_be_spelt_in_the_usual_ways(self, shop, path):
        assert shop.ask("source", path=path)["path"] == "shop/cart.py"

    def test_a_suggested_path_keeps_its_own_spaces(self, shared_api):
        path = "Q3  call 9.30\u202fAM.md"
        project = Project(shared_api, {path: "Minutes."})
        error = project.refusal("source", 404, path="Q3 call 9.30 AM.md")
        assert error["hint"] == f"Did you mean {path}?"

    def test_a_skipped_file_says_why(self, shop):
        error = shop.refusal("source", 422, path="shop/empty.py")
        assert (error["code"], "is empty" in error["message"]) == ("skipped", True)

    @pytest.mark.parametrize(
        ("fields", "words"),
        [
            ({}, "Give a path"),
            ({"path": "shop/cart.py", "startLine": 24}, "lines 1 to 23"),
            ({"path": "shop/cart.py", "start": 99_999}, "lines 1 to 23"),
            ({"path": "shop/cart.py", "startLine": 3, "endLine": 2}, "before startLine"),
            ({"qualifiedName": "Cart.total", "endLine": 5}, "lines 17 to 20"),
        ],
    )
    def test_a_bad_request_names_its_fix(self, shop, fields, words):
        assert words in str(shop.refusal("source", 400, **fields))

    def test_documents_that_share_a_title_are_told_apart_by_source_id(self, memos):
        first, second = (memos.add(body, "Weekly call", client=1) for body in ("One.", "Two."))
        error = ask_memos(memos, "source", 1, 409, path="Weekly call")["error"]
        assert f"{first} (in public.memos), {second} (in public.memos)" in error["hint"]
        assert ask_memos(memos, "source", 1, sourceId=second)["text"] == "Two."
        assert ask_memos(memos, "source", 1, path="Weekly call", sourceId=first)["text"] == "One."


class TestFileSummary:
    def test_it_gives_the_purpose_imports_and_outline(self, shop):
        assert shop.ask("file-summary", path="shop/cart.py")["text"] == (
            "shop/cart.py (python, 23 lines)\n"
            "Purpose: A shopper's cart. Prices are in cents.\n"
            "Imports: dataclasses (dataclass), shop.money (add_tax)\n"
            "Variables: MOST_ITEMS (line 7)\n\n"
            "Outline, by lines:\n"
            "11-23 @dataclass class Cart  # What a shopper means to buy.\n"
            "  18-20 @property def total(self)  # The sum of the prices, with tax.\n"
            "  22-23 def empty(self)"
        )

    @pytest.mark.parametrize("budget", [100, 700, 3000])
    def test_ten_thousand_lines_fit_with_the_number_left_out(self, long, budget):
        reply = long.ask("file-summary", path="big/parts.py", budget=budget)
        assert estimate_tokens(reply["text"]) <= budget
        assert (reply["totalLines"], len(reply["outline"]) + reply["omitted"]) == (10_000, 5200)
        assert f"Left out: {reply['omitted']:,} of 5,200 definitions" in reply["text"]
        assert "Narrow with a start line" in reply["text"]
        assert {item["kind"] for item in reply["outline"]} == {"class"}

    def test_lines_narrow_it(self, long):
        reply = long.ask("file-summary", path="big/parts.py", startLine=9978, endLine=9980)
        assert [item["name"] for item in reply["outline"]] == ["Part399", "step0", "step1"]
        assert reply["omitted"] == 0

    def test_a_document_is_outlined_by_its_sections(self, shop):
        reply = shop.ask("file-summary", path="README.md")
        assert "Opens with: Sells fictional things to nobody." in reply["text"]
        assert [(item["name"], item["startLine"]) for item in reply["outline"]] == [
            ("Shop", 1),
            ("Shop > Running", 5),
        ]


class TestReferences:
    def test_definitions_stand_apart_from_uses_of_the_whole_name(self, shop):
        reply = shop.ask("references", name="add_tax")
        assert [(d["path"], d["line"], d["text"]) for d in reply["definitions"]] == [
            ("shop/money.py", 1, "def add_tax(cents):")
        ]
        assert [(u["path"], u["line"], u["within"], u["kind"]) for u in reply["uses"]] == [
            ("shop/cart.py", 20, "Cart.total", "call"),
            ("shop/cart.py", 5, None, "import"),
            ("tests/test_money.py", 2, "test_tax", "call"),
            ("shop/receipt.html", 1, None, "text"),
        ]
        assert reply["text"] == (
            "add_tax: 1 definition, 2 resolved uses, 2 by name only.\n\n"
            "Definitions:\nshop/money.py\n1: def add_tax(cents):\n\n"
            "Calls:\nshop/cart.py\n20 (total): return add_tax(sum(self.prices))\n\n"
            "Imports:\nshop/cart.py:5\n\n"
            "Calls, by name only:\ntests/test_money.py\n2 (test_tax): assert add_tax(10) == 12\n\n"
            "In comments, strings and other text, by name only:\n"
            "shop/receipt.html\n1: <p>{{ add_tax }}</p>"
        )

    @pytest.mark.parametrize(
        ("name", "definitions", "uses"),
        [
            ("Cart.total", 1, 0),
            ("MOST_ITEMS", 1, 0),
            ("ADD_TAX", 0, 0),
            ("* 1.2", 0, 1),
            ("(", 0, 9),
        ],
    )
    def test_a_name_is_text_and_not_a_pattern(self, shop, name, definitions, uses):
        reply = shop.ask("references", name=name)
        assert (reply["definitionCount"], reply["useCount"]) == (definitions, uses)

    def test_text_that_is_no_name_is_searched_for_as_it_was_typed(self, shop):
        project = type(shop)(shop.api, {"money.txt": "See Money::operator+ for sums.\n"})
        assert project.ask("references", name="Money::operator+")["useCount"] == 1

    def test_lines_are_right_for_any_line_end_and_a_long_one_is_listed_once(self, awkward):
        assert awkward.ask("references", name="f299")["definitions"][0]["line"] == 898
        assert awkward.ask("references", name="value_399")["definitions"][0]["line"] == 400
        (use,) = awkward.ask("references", name="予算")["uses"]
        assert (use["line"], len(use["text"]) < 170) == (2, True)

    @pytest.mark.parametrize("budget", [100, 3000])
    @pytest.mark.parametrize(("name", "places"), [("log", 4801), ("step0", 400)])
    def test_thousands_of_places_fit_with_the_number_left_out(self, long, name, places, budget):
        reply = long.ask("references", name=name, budget=budget)
        assert estimate_tokens(reply["text"]) <= budget
        assert len(reply["definitions"] + reply["uses"]) + reply["omitted"] == places
        assert f"Left out: {reply['omitted']:,} " in reply["text"]
        assert "Narrow with a path filter" in reply["text"]

    def test_a_path_narrows_them_and_an_offset_goes_on(self, long):
        assert long.ask("references", name="log", path="small/")["useCount"] == 1
        rest = long.ask("references", name="log", offset=4799)
        assert [(use["line"]) for use in rest["uses"]] == [10_000, 1]
        assert rest["omitted"] == 0


@pytest.mark.parametrize(
    ("tool", "arguments", "narrower"),
    [
        ("find_references", {"name": "log"}, {"path": "small/"}),
        ("file_summary", {"file_path": "big/parts.py"}, {"start_line": 1, "end_line": 50}),
    ],
)
def test_over_mcp_a_long_answer_fits_and_can_be_narrowed(long, tool, arguments, narrower):
    async def ask():
        async with mcp.Client(Server(long.api.settings, Target(project=long.id))) as client:
            replies = [await client.call_tool(tool, arguments | more) for more in ({}, narrower)]
            return [reply.content[0].text for reply in replies]

    wide, narrow = asyncio.run(ask())
    assert 2500 < estimate_tokens(wide) <= 3000
    assert re.search(r"Left out: 4,\d{3} .*Narrow with", wide)
    assert "Left out" not in narrow


class TestWhy:
    def test_a_rank_agrees_with_the_search_and_its_shares_add_up(self, shop):
        hits = shop.ask("search", query="add tax")["hits"]
        paths = list(dict.fromkeys(hit["path"] for hit in hits))
        reply = shop.ask("why", query="add tax", path=paths[2])
        standing = reply["standing"]
        assert (reply["verdict"], standing["rank"]) == ("ranked", 3)
        assert hits[reply["hit"] - 1]["score"] == pytest.approx(standing["score"])
        assert sum(standing["signals"].values()) == pytest.approx(standing["score"])
        assert [other["path"] for other in reply["outrankedBy"]] == paths[:2]
        assert re.search(r"ranked 3rd.*keyword \d+%.*Outranked by", reply["text"], re.DOTALL)

    def test_it_says_when_the_limit_cuts_a_file_off(self, shop):
        reply = shop.ask("why", query="add tax zebra", path="tests/test_money.py", limit=1)
        assert (reply["verdict"], reply["hit"], reply["missingWords"]) == (
            "ranked",
            None,
            ["zebra"],
        )

    @pytest.mark.parametrize(
        ("fields", "verdict", "words"),
        [
            ({"path": "shop/crat.py"}, "absent", "not in this project. Did you mean shop/cart.py"),
            ({"path": "shop/empty.py"}, "skipped", "is empty"),
            ({"path": "shop/orders.py"}, "no_match", "lacks: tax"),
            ({"language": "go"}, "filtered", "language is go, but its language is python"),
            ({"pathFilter": "tests/**"}, "filtered", "pathFilter is tests/**"),
            ({"entityType": "class"}, "filtered", "defines nothing of that kind"),
        ],
    )
    def test_each_kind_of_miss_is_named(self, shop, fields, verdict, words):
        reply = shop.ask("why", **{"query": "the tax", "path": "shop/money.py"} | fields)
        assert reply["verdict"] == verdict
        assert words in reply["text"]

    def test_it_explains_documents_and_blames_only_the_filters_at_fault(self, memos):
        memos.add("The retainer renews in March.", "Terms", 2, kind="note", written_on="2026-01-05")
        memos.add("Retainer renewal paperwork is due.", "Call", 2)
        question = {"query": "retainer renewal paperwork", "path": "Terms"}
        ranked = ask_memos(memos, "why", 2, **question)
        assert (ranked["standing"]["rank"], ranked["hit"]) == (2, 2)
        assert ranked["missingWords"] == ["paperwork"]
        filtered = ask_memos(memos, "why", 2, **question, sourceType="note", dateFrom="2026-02-01")
        assert filtered["filters"] == ["dateFrom"]
        assert "it is dated 2026-01-05" in filtered["text"]

    def test_it_explains_each_hit_of_a_document_and_names_the_hit_that_a_copy_repeats(self, memos):
        text = "# Quay\n\n" + "Gulls wait here. " * 100
        text += (
            "\n\n# Ferry\n\nThe timetable lists each ferry.\n\n# Bus\n\nA bus meets the ferry.\n"
        )
        for title in ("Copy", "Original"):
            memos.add(text, title, 3)
        hits = ask_memos(memos, "search", 3, query="ferry")["hits"]
        assert len(hits) == 2
        for place, hit in enumerate(hits, 1):
            span = [hit["start"], hit["end"]]
            reply = ask_memos(memos, "why", 3, query="ferry", path=hit["path"], span=span)
            assert (reply["hit"], reply["standing"]["startLine"]) == (place, hit["startLine"])
            assert reply["standing"]["score"] == pytest.approx(hit["score"])
        copy = ask_memos(memos, "why", 3, query="ferry", path=hits[0]["duplicates"][0]["path"])
        assert (copy["hit"], copy["duplicateOf"]) == (None, 1)
        assert "duplicate of hit 1" in copy["text"]
        ask_memos(memos, "why", 3, 400, query="ferry", path="Copy", span=[5, 2])

    def test_vectors_have_their_share_even_with_no_word_in_common(self, api):
        with FakeOpenAI() as provider:
            api.configure(**provider.settings)
            api.set_model(provider.spec, "code")
            project = Project(api, {"tax.py": "def add_tax(): ...\n", "cart.py": "CART = []\n"})
            reply = project.ask("why", query="tax", path="cart.py", waitMs=20_000)
        assert (reply["verdict"], reply["missingWords"]) == ("ranked", ["tax"])
        assert "(vector 100%)" in reply["text"]


class TestEntities:
    def test_rows_have_the_original_fields(self, shop):
        first = shop.entities("Cart.total")[0]
        assert first.pop("score") >= 2.5
        assert first == {
            "entity_type": "method",
            "name": "total",
            "qualified_name": "shop.cart.Cart.total",
            "file_path": "shop/cart.py",
            "line_number": 18,
            "signature": "def total(self)",
            "docstring": "The sum of the prices, with tax.",
            "keywords": ["cart", "total", "sum", "prices", "tax"],
        }

    def test_signals_keep_their_order(self, shared_api):
        project = Project(
            shared_api,
            {
                "a/index.ts": "function byPath() {}\n",
                "b.py": 'def by_docstring():\n    """Text.\n\n    An index."""\n',
                "c.py": 'def by_keyword():\n    """An index."""\n',
                "d.py": "class Indexes:\n    def by_owner(self): ...\n",
                "e.py": "def index(): ...\n",
                "f.py": "def unrelated(): ...\n",
            },
        )
        found = [e["name"] for e in project.entities("index") if e["entity_type"] != "module"]
        assert found == ["index", "Indexes", "by_owner", "by_keyword", "by_docstring", "byPath"]

    def test_the_name_as_typed_beats_its_look_alikes(self, shared_api):
        rival = 'class UserName:\n    """The user name."""\n'
        files = {"user_name.py": rival, "b.py": "def user_name(): ...\ndef getUserName(): ...\n"}
        project = Project(shared_api, files)
        for name in ("user_name", "UserName", "getUserName"):
            first = project.entities(name)[0]
            assert (first["name"], first["entity_type"] != "module") == (name, True)
        found = {entity["name"] for entity in project.entities("user name")}
        assert found == {"user_name", "UserName", "getUserName"}

    def test_a_question_finds_what_a_docstring_describes(self, shop):
        assert shop.entities("how are the prices summed with taxes?")[0]["name"] == "total"

    @pytest.mark.parametrize("query", ["%", "_", "\\", "'; --", "", "zebra"])
    def test_a_query_with_no_match_finds_nothing(self, shop, query):
        assert shop.entities(query) == []

    @pytest.mark.parametrize(
        "arguments",
        [{"p_limit": 0}, {"p_limit": 201}, {"p_query": "x" * 20_001}, {"p_query": None}],
    )
    def test_limits_are_refused(self, shop, arguments):
        arguments = {"p_project_id": shop.id, "p_query": "cart"} | arguments
        assert shop.api.rpc("match_code_entities", arguments).status_code == 400
