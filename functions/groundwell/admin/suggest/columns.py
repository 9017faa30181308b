"""What a column is for, judged by its name, its type and a sample of its values."""

import re
from collections.abc import Iterable, Sequence

from groundwell.admin.suggest.catalog import Column, Table

KEY_TYPES = ("uuid", "int2", "int4", "int8", "text", "varchar")
DATE_TYPES = ("date", "timestamp", "timestamptz")
_TEXT_TYPES = ("text", "varchar", "citext")
_STRUCTURED_TYPES = ("json", "jsonb", "_text", "_varchar")

# These match a name in snake case. The first matches any of its words, and the others its last.
_SECRET = re.compile(
    r"(^|_)(token|secret|password|passwd|pwd|passphrase|passcode|hash|hashed|digest|salt|apikey"
    r"|credential|otp|totp|mfa|pin|signature|nonce|cookie|jwt|bearer|encrypted|ciphertext|mnemonic"
    r"|private|ssn|iban|cvv|passport|dsn)s?(_|$)"
    r"|(^|_)(key|headers|connection_string|security_answer)s?$|_codes?$"
)
_PROSE = re.compile(
    r"(^|_)(body|content|text|description|summary|note|message|comment|bio|detail|transcript"
    r"|answer|markdown|html|abstract|review|instruction|prompt|document|tag|keyword)s?$"
)
_NOT_PROSE = re.compile(
    r"(^|_)(id|uuid|identifier|ref|url|uri|link|href|path|slug|endpoint|domain|host|website|ip"
    r"|agent|type|kind|status|state|stage|role|priority|level|mode|sharing|visibility|gender|color"
    r"|colour|icon|image|avatar|logo|photo|model|provider|version|format|mime|locale|lang|language"
    r"|currency|timezone|checksum|email|phone|number|zip|zipcode|postcode|abbr|at|by)s?$"
)
# A long run of ASCII with a digit and no space: a key, a hash, an id or an address.
_OPAQUE = re.compile(r"(?=.*\d)[!-~]{20,}")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+", "_", name).lower()


def first_named(columns: Iterable[Column], names: Sequence[str]) -> Column | None:
    """The column whose name comes first in `names`."""
    by_name = {snake_case(column.name): column for column in columns}
    return next((by_name[name] for name in names if name in by_name), None)


def readable(table: Table) -> list[Column]:
    """A user who may not select one of a watch's columns gets no hits from its table."""
    return [column for column in table.columns if column.is_granted] or table.columns


def secrets(table: Table) -> list[Column]:
    holds_text = (*_TEXT_TYPES, *_STRUCTURED_TYPES)
    return [c for c in table.columns if c.type in holds_text and _SECRET.search(snake_case(c.name))]


def texts(table: Table) -> list[Column]:
    """The columns that may be worth searching. A name that is not known, as in another language,
    is given the benefit of the doubt."""
    hidden = secrets(table)
    return [column for column in readable(table) if column not in hidden and _is_text(column)]


def is_opaque(values: Sequence[str]) -> bool:
    """Whether most of a sample looks like keys or hashes, whatever the column is called."""
    return 2 * sum(bool(_OPAQUE.fullmatch(value)) for value in values) > len(values)


def _is_text(column: Column) -> bool:
    name = snake_case(column.name)
    if column.type in _STRUCTURED_TYPES:
        return bool(_PROSE.search(name))
    is_label = column.parent or column.is_key or column.has_fixed_values or _NOT_PROSE.search(name)
    return column.type in _TEXT_TYPES and not is_label
