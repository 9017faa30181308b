"""Detects tables and columns of secrets, which must not reach the index or a provider."""

import re
from collections.abc import Sequence

from groundwell.admin.suggest.catalog import Column, Table

_SECRET_WORDS = (
    r"secret|password|passwd|pwd|passphrase|passcode|passkey|apikey|credential|token|otp|totp|mfa"
    r"|2fa|two_factor|nonce|jwt|encrypted|mnemonic|seed_phrase|recovery|magic_link"
)
_SECRET_COLUMN = re.compile(
    rf"(^|_)({_SECRET_WORDS}|hash|hashed|digest|salt|pin|signature|cookie|bearer|ciphertext"
    r"|private|ssn|iban|cvv|cvc|passport|dsn)s?(_|$)"
    r"|(^|_)(key|headers|connection_string|security_answer)s?$|_codes?$"
)
_SECRET_TABLE = re.compile(
    rf"(^|_)({_SECRET_WORDS}|oauth|verification|security_question|gift_card|env)s?(_|$)"
    r"|(^|_)(key|code|voucher|coupon|variable|backup)s?$|^((user|auth|login)_)?sessions?$"
)
_SECRET_KEY = re.compile(rf"(^|_)({_SECRET_WORDS}|api_key|(access|invite|share)_code)$")
_EXPIRY = re.compile(r"expir|valid_until")
_SINGLE_USE = re.compile(r"(^|_)(attempts|used|consumed|redeemed|verified|revoked)(_|$)")

# A whole value that is a number, or a long run of ASCII with a digit, such as a key or a hash.
_OPAQUE = re.compile(r"[\d -]{4,}|(?=.*\d)[!-~]{20,}")
_CREDENTIAL = re.compile(
    r"""-----BEGIN\ [A-Z\ ]*PRIVATE\ KEY
    | \beyJ[\w-]{8,}\.[\w-]{8,}                        # a JSON Web Token
    | \b(Bearer|Basic)\ [\w.=+/-]{16,}
    | ://[^\s/:]*:[^\s/@]+@                            # a password in a URL
    | (?i:password|passwd|secret|token|api_?key)"?\ ?(=|:)\ ?\S
    | (?i:\b(code|pin|otp|passcode|password)\b)\D{0,12}\d{4,8}\b
    | \b\d{4,8}\ is\ your\b
    | \A([a-z]{4}\ ){3}[a-z]{4}\Z                      # an app password
    | \A(([a-z]{3,8}\ ){11}|([a-z]{3,8}\ ){23})[a-z]{3,8}\Z  # a wallet's seed phrase
    """,
    re.VERBOSE,
)
# A column counts as secret only if more than this share of its values hold a credential, since
# users sometimes paste one into ordinary text.
_MOST_WITH_CREDENTIALS = 0.1


def has_secret_name(column: Column) -> bool:
    return bool(_SECRET_COLUMN.search(column.plain_name))


def has_secret_values(values: Sequence[str]) -> bool:
    opaque = sum(bool(_OPAQUE.fullmatch(value)) for value in values)
    credentials = sum(bool(_CREDENTIAL.search(value)) for value in values)
    return 2 * opaque > len(values) or credentials > _MOST_WITH_CREDENTIALS * len(values)


def is_secret_collection(name: str) -> bool:
    """Whether a table or a bucket of this name, in snake case, is for secrets."""
    return bool(_SECRET_TABLE.search(name))


def holds_secrets(table: Table) -> bool:
    """Whether a table is for secrets, by its name or by its columns.

    The columns give it away if its rows expire and are used up, if they are name and value pairs,
    or if its primary key is a secret, since the index would store that key.
    """
    names = {column.plain_name for column in table.columns}
    texts = {column.plain_name for column in table.columns if column.holds_text}
    return (
        is_secret_collection(table.plain_name)
        or (any(map(_EXPIRY.search, names)) and any(map(_SINGLE_USE.search, names)))
        or ("value" in texts and not names.isdisjoint({"key", "name"}))
        or any(_SECRET_KEY.search(column.plain_name) for column in table.columns if column.is_key)
    )
