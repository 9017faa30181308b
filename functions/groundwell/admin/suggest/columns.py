"""What a column is for, judged by its name, its type and a sample of its values."""

import re
from collections.abc import Iterable, Sequence

from groundwell.admin.suggest.catalog import STRUCTURED_TYPES, TEXT_TYPES, Column, Table
from groundwell.admin.suggest.secrets import has_secret_name, has_secret_values

KEY_TYPES = ("uuid", "int2", "int4", "int8", "text", "varchar")
DATE_TYPES = ("date", "timestamp", "timestamptz")
HEADINGS = ("title", "subject", "headline", "question")

# These match the last word of a name in snake case.
_PROSE = re.compile(
    r"(^|_)(body|content|text|description|summary|note|message|comment|bio|detail|transcript"
    r"|answer|markdown|html|abstract|review|instruction|prompt|document|tag|keyword)s?$"
)
_SHORT_TEXT = re.compile(
    r"(^|_)(title|subject|headline|name|username|filename|question|label|caption|company|city"
    r"|category|brand)s?$"
)
_NOT_PROSE = re.compile(
    r"(^|_)(id|uuid|identifier|ref|url|uri|link|href|path|slug|endpoint|domain|host|website|ip"
    r"|agent|type|kind|status|state|stage|role|priority|level|mode|sharing|visibility|gender|color"
    r"|colour|icon|image|avatar|logo|photo|model|provider|version|format|mime|locale|lang|language"
    r"|currency|timezone|checksum|email|phone|number|zip|zipcode|postcode|abbr|at|by"
    r"|thumb|thumbnail|picture|cover|banner|blurhash)s?$|(^|_)errors?(_|$)"
)
_EMAIL = re.compile(r"e_?mail(_address)?")
_ADDRESS = re.compile(r"[^@\s:/]+@[^@\s]+")
# Matches prose: two words with a space between, the first not ending in a capital. Or two
# characters of a script that is written without spaces.
_WORDS = re.compile(r"[^\W\d_A-Z][,.:;!?]?\s+[^\W\d_]|[\u0e00-\u9fff]{2}")


def first_named(columns: Iterable[Column], names: Sequence[str]) -> Column | None:
    """The column with the earliest name in `names`, which is in order of preference."""
    by_name = {column.plain_name: column for column in columns}
    return next((by_name[name] for name in names if name in by_name), None)


def readable(table: Table) -> list[Column]:
    """The columns that users may select, or all of them if none is granted.

    A watch should name only these, because a user who may not select a watched column gets no hits.
    """
    return [column for column in table.columns if column.is_granted] or table.columns


def texts(table: Table) -> list[Column]:
    """The columns that may hold searchable text, judging only by their names and types."""
    return [c for c in readable(table) if _is_text(c) and not has_secret_name(c)]


def is_writing(column: Column, values: Sequence[str]) -> bool:
    """Whether a column holds text that people wrote, by its name or by a sample of mostly words.

    When in doubt the answer is no, because a password can look like anything.
    """
    if is_email(column):
        # Test only the values that are not addresses: an address with a digit looks like an API
        # key.
        return not has_secret_values([value for value in values if not _ADDRESS.fullmatch(value)])
    is_known = column.is_searched or _PROSE.search(column.plain_name) or is_short(column)
    is_words = 2 * sum(bool(_WORDS.search(value)) for value in values) > len(values)
    return bool(is_known or is_words) and not has_secret_values(values)


def is_email(column: Column) -> bool:
    return bool(_EMAIL.fullmatch(column.plain_name))


def is_short(column: Column) -> bool:
    """Whether its name says that it holds a name or a label, and not sentences."""
    return bool(_SHORT_TEXT.search(column.plain_name)) or is_email(column)


def _is_text(column: Column) -> bool:
    name = column.plain_name
    if column.type in STRUCTURED_TYPES:
        return bool(_PROSE.search(name))
    is_code = _NOT_PROSE.search(name) and not (column.is_searched or is_email(column))
    is_label = column.parent or column.is_key or column.has_fixed_values or is_code
    return column.type in TEXT_TYPES and not is_label
