"""The one token estimator behind every budget. It errs high.

A tokenizer starts a new token where two characters seldom meet, so each character costs a share
of a token that depends on the one before it. A text's first character costs the most that it
can. So a longer prefix never costs less, and joining texts never costs more than their sum.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain
from operator import getitem
from string import ascii_lowercase, digits

SHARES_PER_TOKEN = 20

# ASCII characters that are treated alike. One more kind holds all other characters.
KINDS = (
    *ascii_lowercase,
    *("AEIOU", "BCDFGHLMNPRSTWY", "JKQVXZ", digits, " ", "\t", "\n", "\r"),
    *("'", '"`', "([{", ")]}", ".", ",;", ":", "_", "-", "=*#", "/", "<>", "!$%&+?@\\^|~"),
)

# Shares, as base-36 digits: a row for the kind before, a column for the kind that is paid for.
# Fitted to the cl100k and o200k tokenizers by scripts/fit_tokens.py.
_PAIR_SHARES = """
o613kk2h7jf121j4k111fffh6ijikhgjmkkkjlhlkgkkkkk
8kkj6kkkjbj5kkckkkfj4jkkdkkikikjmkjjjlikkjkkikk
7jik1jk1gj4aik1jk8d1ckkkiijhkiaklkkkjkijkikkjkk
1hj93jhk3kniij6jkfgk9jgkgjifji1klkj8eidfj6jjkkj
1g1173ekkjj111e8a111kbd19jdaki5jjkde5c9de1giijj
ckjja9kk1kkhkk8kk9hgbkkkikkikj7kmkkiji9jjikkkkk
cjjk4kicdkkiibijk7gifjkkjkjfjk1klkjjiighffijikk
6kkk1kkk8lkjjj4kkhj9blkkikjkkj1kljjijkjlkjkjkkk
9d42192klmi6411dk131ldkgjakjkkmjlkkkkkklkjkkjkk
jkkk6lkkjkklkldkkkekikkkkkkkkkkklkkkkjkkkkkkkkk
fkij5jjhfkoikflkkoeljkjkkkjjkjaklkkjjljljjkkkkk
6jj617kk1jk5ji2lkjba2khk9kjfkk9klkliihejjbjiikk
19ji1kkk9kjheg41kkfkikkkikihkj5jlkkjijjkkgjkhkk
1j116a1h7jbjgf8djh11hfjjhkhhkj7kjkggfifhkdijjkj
b734ocdlcee211fak1a51g1jjjkjkk9kmkkkjljlkfjkkkk
2kjg1kejekh6ik1ek1d46kkjdkjjkkgklkjjikgkjhkkkkk
kkkkkkkkkkkhkkkkkkkk1kkkkkkkkklkmkkkkkklkjkkkkk
1jad1f6k1k9ga71jj721ghjk3jihki8jjjfh9dbe9cjjjkk
hkej1jkc1knhija9hj31ejhkdijfjl1kfieaed17f7jifkj
1jhj1gk11kjgik17k11bbkej3lfajj1kjjggcfbfi2fjikj
ccgf1fkgajl711k3k111lkkkjjkkkjfklkjkkkkljkkkkkk
7kkk1kkkckkkjmmkkjjjjkkkkkkkkilklkkkkkjkkikkkkk
6kkk6kkedkkhki6kkhhkkkjkikkikkbjlkkkjjjkkhkkkkk
ikekjkkkikkkkkk7kkk6kkkjjkkjkjhklkkjjkikkhkjkkk
hjikhkikjkkjida4kifhkkekkkiikj1jkkijikggigkhjkj
fkkkbkkklkkjkikjkkkkkkkkikkkkkljlkkkkkklkkkkkkk
jjkgkhkjkkjgg1kgjdbgiikhkke1klbipkkpkkknmijkkkk
1kkk1kkb2kkdik5kk5jadlkkbk17onjfukjujnjumblkkkk
fkkkfkkkjkkkkkjkkkkkikkkkkjnmmsirkkkkkkokikkkkk
iiiiiikjkkkkkkkkkkkkkkklkkkmm8horjjkjeiqihhkkkk
111a84ca7fedb841g121gf4ldk21os1kkk5c1f9bfgh7jf9
jjjjjjjjikkjkkkjkijjjjjkjjjfimkbkkjkkikkkklkjkj
ilbjhcllhlljkkjimkjikllllldgrj1815kfjgkkkjdbhkd
kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk1kkkkkkkkkkkkkk
jiijkkkjjkkjjjkjkiihkikkkkjhkkgkljjii9i3kijikkg
jjgiijjjikkiimjhkijeijjkkkjtki9kjhi1i5d4chkijjg
iijihjkjkikkggjgkebijjhkkkikkffkhe91e9kkkkjjkjg
kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkfk15jif2d1ckkijke
fhacigfiegjhhjghhhddfjkjkkgdklck4kjhjidjkhkkgkk
jjjjjjjkjjkkkkkjkkjjjjjjjjhdhjdk37k3ijkkkkkkkki
kkkkkkkkkkkkkkkkkkkkkkkkkkkkkj1kecjbhkkkhkkggkk
9h8efekh9jiegdedhca8hggkkkiajhikkkiijkkjk7kkjkk
jjijjjkjikkjijkkkjjkkkjkkkjjjkakikkkkkkkkk1kkhj
jkkkijkklkkjikkjkkjkkkkkkkjekj1khkjhjikjkkk1jkj
jjhgikijikkjjjjhkiijjkikkkkkkjhkjkkjjkjkkkkj7kj
kkkkkkkkkkkkkkkkkkjkkkkkkkkkkkdkjkkjkjkkkkkkjij
jikkkkkjkkkkkikjkijjjjkkkkjjkedkdkiihhjjjkkjjj8
gkcjhkkkfkjgh7hiknjghmjkjjkkkj1kdkkikmhljkkklik
"""

# Tokens for any other character, by the first byte of its UTF-8 form, up to the byte given.
_SCRIPT_TOKENS = (
    (0x7F, 1.0),  # Control characters
    (0xC3, 1.2),  # Western European letters
    (0xCD, 2.0),  # Other Latin letters, and accents
    (0xCF, 1.2),  # Greek
    (0xD1, 0.7),  # Cyrillic
    (0xD6, 2.2),  # Rarer Cyrillic, Armenian
    (0xD7, 1.4),  # Hebrew
    (0xD9, 1.0),  # Arabic
    (0xDF, 2.0),
    (0xE0, 2.1),  # Indic scripts, Thai
    (0xE1, 3.0),  # Georgian, Ethiopic, Vietnamese accents
    (0xE2, 2.0),  # Typographic marks, arrows, box drawing
    (0xE3, 1.1),  # Kana, CJK punctuation
    (0xE9, 1.7),  # Han
    (0xED, 1.5),  # Hangul
    (0xEF, 2.0),
    (0xFF, 3.2),  # Emoji
)

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHARACTERS_A_STEP = 8192


def kind_of(byte: int) -> int:
    return next((kind for kind, members in enumerate(KINDS) if chr(byte) in members), len(KINDS))


def script_shares(byte: int) -> int:
    return round(SHARES_PER_TOKEN * next(cost for last, cost in _SCRIPT_TOKENS if byte <= last))


def first_bytes(text: str) -> bytes:
    """The first UTF-8 byte of each character."""
    return text.encode("utf-8", "surrogatepass").translate(None, _CONTINUATION_BYTES)


def _share_table() -> list[bytes]:
    kinds = [kind_of(byte) for byte in range(256)]
    other = [script_shares(byte) for byte in range(256)]
    rows = [
        bytes(int(row[k], 36) if k < len(KINDS) else other[byte] for byte, k in enumerate(kinds))
        for row in _PAIR_SHARES.split()
    ]
    return [rows[kind] for kind in kinds]


_SHARES_AFTER = _share_table()
_SHARES_AT_START = bytes(map(max, *_SHARES_AFTER))


def estimate_tokens(text: str) -> int:
    return -(-sum(_shares(text)) // SHARES_PER_TOKEN)


def longest_prefix(text: str, budget: int) -> str:
    """The longest start of `text` that is estimated at no more than `budget` tokens."""
    allowed = budget * SHARES_PER_TOKEN
    length = _CHARACTERS_A_STEP
    while True:
        fitting = bisect_right(list(accumulate(_shares(text[:length]))), allowed)
        if fitting < length:
            return text[:fitting]
        length *= 4


def _shares(text: str) -> Iterator[int]:
    leads = first_bytes(text)
    rows = chain([_SHARES_AT_START], map(_SHARES_AFTER.__getitem__, leads))
    return map(getitem, rows, leads)
