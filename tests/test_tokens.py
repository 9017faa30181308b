import base64
import inspect
import json
import random
import uuid
from pathlib import Path
from pydoc_data.topics import topics

import bpe_openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import groundwell
from groundwell.tokens import estimate_tokens, longest_prefix

ENCODINGS = [bpe_openai.get_encoding(name) for name in ("cl100k_base", "o200k_base")]
ROOT = Path(groundwell.__file__).parents[2]

NOTE = """The client asked whether the retainer could be paused over the summer, since most of
their buyers are away in July. We explained that paid search keeps its quality score only while it
runs, and suggested halving the spend instead. They agreed, on the condition that the September
launch gets a new landing page and two case studies. Finance will send a revised statement of work
by Friday; the account lead will check that the points left over from this quarter carry forward.
"""
TYPESCRIPT = """export async function loadInvoices(customerId: string, page = 1) {
  const { data, error } = await supabase
    .from("invoices")
    .select("id, total, issued_at")
    .eq("customer_id", customerId)
    .range((page - 1) * PAGE_SIZE, page * PAGE_SIZE - 1);
  if (error) {
    throw new Error(`Could not load invoices: ${error.message}`);
  }
  return data.map((row) => ({ ...row, issuedAt: new Date(row.issued_at) }));
}
"""
ENGLISH_AND_CODE = {
    "note": NOTE,
    "manual": "\n".join(topics[name] for name in ("execmodel", "exceptions", "objects", "import")),
    "licence": (ROOT / "LICENSE").read_text(),
    "python": inspect.getsource(inspect),
    "python with CRLF": inspect.getsource(random).replace("\n", "\r\n"),
    "sql": (ROOT / "sql/migrations/0001_engine.sql").read_text(),
    "typescript": TYPESCRIPT,
}
LANGUAGES = {
    "japanese": "来月の広告予算を増やします。検索広告の成果が良かったため、担当者と相談しました。",
    "chinese": "我们决定下个月增加广告预算，因为搜索广告的效果比预期更好，客户也表示同意。",
    "traditional chinese": "我們決定下個月增加廣告預算，因為搜尋廣告的成效比預期更好。",
    "korean": "다음 달 광고 예산을 늘리기로 했습니다. 검색 광고의 성과가 좋았기 때문입니다. ",
    "russian": "Мы решили увеличить рекламный бюджет в следующем месяце, клиент согласен. ",
    "greek": "Αποφασίσαμε να αυξήσουμε τον διαφημιστικό προϋπολογισμό τον επόμενο μήνα. ",
    "arabic": "قررنا زيادة ميزانية الإعلانات في الشهر المقبل بعد موافقة العميل. ",
    "hindi": "हमने अगले महीने विज्ञापन का बजट बढ़ाने का फैसला किया है। ",
    "thai": "เราตัดสินใจเพิ่มงบโฆษณาในเดือนหน้า ",
    "german": "Wir erhöhen nächsten Monat das Werbebudget, weil die Suchanzeigen gut liefen. ",
    "spanish": "Decidimos aumentar el presupuesto de publicidad el próximo mes. ",
    "polish": "Postanowiliśmy zwiększyć budżet reklamowy w przyszłym miesiącu. ",
    "emoji": "🎉🚀 👩‍💻 ✅ 🇯🇵 ",
}
DATA = {
    "uuids": lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
    "hashes": lambda rng: rng.randbytes(20).hex(),
    "base64": lambda rng: base64.b64encode(rng.randbytes(60)).decode(),
    "integers": lambda rng: str(rng.randrange(10 ** rng.randint(1, 12))),
    "decimals": lambda rng: f"{rng.gauss(0, 500):,.2f}",
    "json": lambda rng: json.dumps(
        {"campaignId": rng.randrange(999), "spend": round(rng.random() * 1e4, 2), "tags": ["b2b"]}
    ),
}


def true_counts(text):
    return [len(encoding.encode(text)) for encoding in ENCODINGS]


def assert_budget_holds(text, budget):
    while text:
        part = longest_prefix(text, budget)
        assert max(true_counts(part)) <= budget
        text = text[len(part) :]


@pytest.mark.parametrize("name", ENGLISH_AND_CODE)
def test_english_and_code_are_overestimated_by_less_than_a_quarter(name):
    text = ENGLISH_AND_CODE[name]

    for true in true_counts(text):
        assert 1 <= estimate_tokens(text) / true < 1.25
    assert_budget_holds(text, 1000)


@pytest.mark.parametrize("name", LANGUAGES)
def test_budgets_hold_in_other_languages(name):
    assert_budget_holds(LANGUAGES[name] * 40, 200)


@pytest.mark.parametrize("separator", [" ", ",", "\n"])
@pytest.mark.parametrize("name", DATA)
def test_budgets_hold_for_ids_numbers_and_json(name, separator):
    rng = random.Random(5)

    assert_budget_holds(separator.join(DATA[name](rng) for _ in range(200)), 200)


TEXTS = st.text() | st.text("aeqx Z09\n\t.,_(予é")
SEEDED = settings(derandomize=True, deadline=None, database=None)


@SEEDED
@given(TEXTS, TEXTS)
def test_joined_texts_cost_no_more_than_their_parts_and_no_less_than_the_first(left, right):
    joined = estimate_tokens(left + right)

    assert estimate_tokens(left) <= joined <= estimate_tokens(left) + estimate_tokens(right)


@SEEDED
@given(TEXTS, st.integers(0, 30))
def test_the_longest_prefix_fits_and_one_more_character_does_not(text, budget):
    prefix = longest_prefix(text, budget)

    assert text.startswith(prefix)
    assert estimate_tokens(prefix) <= budget
    assert prefix == text or estimate_tokens(text[: len(prefix) + 1]) > budget


def test_a_long_prefix_uses_its_whole_budget():
    assert estimate_tokens(longest_prefix(NOTE * 500, 20_000)) == 20_000


def test_nothing_costs_nothing_and_a_lone_surrogate_is_counted():
    assert estimate_tokens("") == 0
    assert estimate_tokens("\ud800") > 0
